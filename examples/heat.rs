//! Solves the heat equation on a plate whose rows are split among the ranks, and draws it. It has no checkpoint code.
//!
//! Usage: `heat [--animate] [MILLISECONDS]`, where the milliseconds are a pause after each frame.

use std::time::Duration;

use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

const WIDTH: usize = 72;
const HEIGHT: usize = 48;
const FRAMES: usize = 120;
const STEPS_A_FRAME: usize = 8;
const SHADES: &[u8] = b" .:-=+*#%@";

/// This rank's rows, between a copy of the row above them and of the row below.
struct Strip {
    first_row: usize,
    cells: Vec<f64>,
}

impl Strip {
    fn trade_edges(&mut self, world: &SimpleCommunicator) {
        let neighbour = |offset| world.process_at_rank((world.rank() + world.size() + offset) % world.size());
        let (above, rest) = self.cells.split_at_mut(WIDTH);
        let (own, below) = rest.split_at_mut(rest.len() - WIDTH);
        send_receive_into(&own[..WIDTH], &neighbour(-1), below, &neighbour(1));
        send_receive_into(&own[own.len() - WIDTH..], &neighbour(1), above, &neighbour(-1));
    }

    /// Heat spreads and leaks away, while a torch circles the plate.
    fn advance(&mut self, step: usize) {
        let angle = step as f64 / 80.0;
        let torch = (WIDTH as f64 * (0.5 + 0.33 * angle.cos()), HEIGHT as f64 * (0.5 + 0.3 * angle.sin()));
        let old = self.cells.clone();
        for at in (WIDTH..old.len() - WIDTH).filter(|at| (1..WIDTH - 1).contains(&(at % WIDTH))) {
            let (x, y) = ((at % WIDTH) as f64, (self.first_row + at / WIDTH - 1) as f64);
            let spread = old[at - 1] + old[at + 1] + old[at - WIDTH] + old[at + WIDTH] - 4.0 * old[at];
            let is_lit = (x - torch.0).hypot(y - torch.1) < 4.0;
            self.cells[at] = if is_lit { 1.0 } else { 0.998 * old[at] + 0.1 * spread };
        }
    }
}

fn draw(plate: &[f64], frame: usize, animate: bool) {
    let shade = |heat: &f64| SHADES[(heat * (SHADES.len() - 1) as f64).round() as usize] as char;
    let rows = plate.chunks(WIDTH).step_by(3).map(|row| format!("|{}|\n", row.iter().map(shade).collect::<String>()));
    let picture: String = rows.chain([format!("frame {frame} of {FRAMES}\n")]).collect();
    if animate {
        let lines = picture.lines().count();
        // The cursor goes back to the picture's top, so that the next frame covers this one.
        print!("{picture}{}", if frame < FRAMES { format!("\x1b[{lines}A") } else { String::new() });
    } else if frame.is_multiple_of(FRAMES / 4) {
        print!("{picture}");
    }
}

fn main() {
    let animate = std::env::args().any(|word| word == "--animate");
    let pause = Duration::from_millis(std::env::args().find_map(|word| word.parse().ok()).unwrap_or(0));
    let universe = mpi::initialize().expect("MPI starts once");
    let world = universe.world();
    assert!(HEIGHT.is_multiple_of(world.size() as usize), "the number of ranks must divide {HEIGHT}");
    let rows = HEIGHT / world.size() as usize;
    let mut strip = Strip { first_row: rows * world.rank() as usize, cells: vec![0.0; (rows + 2) * WIDTH] };
    let mut plate = vec![0.0; HEIGHT * WIDTH];

    for frame in 1..=FRAMES {
        for step in 0..STEPS_A_FRAME {
            strip.trade_edges(&world);
            strip.advance(frame * STEPS_A_FRAME + step);
        }
        world.all_gather_into(&strip.cells[WIDTH..][..rows * WIDTH], &mut plate[..]);
        if world.rank() == 0 {
            draw(&plate, frame, animate);
            std::thread::sleep(pause);
        }
    }
    if world.rank() == 0 {
        let digest = plate.iter().fold(0u64, |digest, heat| (digest.rotate_left(5) ^ heat.to_bits()).wrapping_mul(31));
        println!("digest of every bit: {digest:016x}");
    }
}
