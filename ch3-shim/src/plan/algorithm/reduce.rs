//! Reductions: which algorithm serves which size and team, and the one for small data.
//!
//! Either one rank computes an element and the others copy it, or all compute it with the same operands in the same
//! order. So every rank gets the same bits.

use super::{Builder, FEW_RANKS, Side, Sizes, Span, Team, circulant, direct, is_few, spread, tree};

/// From this many bytes on, ranks share out the elements, and each reduces only its share.
const SHARE_FROM: usize = 8 << 10;
/// Up to this many bytes, another message within a host costs less than another round.
const TINY: usize = 512;
/// So many ranks tell one another their tiny operands. More do better to tell one, who gives all the result.
const ALL_TO_ALL_RANKS: u32 = 4;

/// Whether each operand goes straight to the rank that reduces it.
fn is_direct(plan: &Builder, team: &Team) -> bool {
    is_few(team) && plan.algebra.commutative
}

fn is_shared_out(plan: &Builder, team: &Team, len: usize) -> bool {
    len >= SHARE_FROM && len / plan.algebra.unit >= team.size as usize
}

fn shares(plan: &Builder, team: &Team, len: usize) -> Sizes {
    let unit = plan.algebra.unit;
    Sizes::shares(len, if 64 % unit == 0 { 64 } else { unit }, team.size)
}

/// Leaves this rank's block of the result in its place in `work`, which may be `input`.
fn reduce_shares(plan: &mut Builder, team: &Team, sizes: &Sizes, input: Span, work: Span) {
    let algorithm = if plan.algebra.commutative { circulant::reduce_scatter } else { direct::reduce_scatter };
    algorithm(plan, team, sizes, input, work);
}

pub fn allreduce(plan: &mut Builder, team: &Team, input: Span, output: Span) {
    if let Some(levels) = team.levels(0) {
        reduce(plan, &levels.host, levels.leader, input, Some(output));
        if let Some(leaders) = &levels.leaders {
            allreduce(plan, leaders, output, output);
        }
        spread::broadcast(plan, &levels.host, levels.leader, output);
    } else if is_shared_out(plan, team, input.len) {
        let sizes = shares(plan, team, input.len);
        let mine = output.block(&sizes, team.me);
        if is_direct(plan, team) {
            direct::reduce_share(plan, team, &sizes, input, mine);
            direct::exchange(plan, team, |_| mine, |from| output.block(&sizes, from));
        } else {
            reduce_shares(plan, team, &sizes, input, output);
            circulant::allgather(plan, team, &sizes, output, None);
        }
    } else if is_few(team) && team.size > if input.len <= TINY { ALL_TO_ALL_RANKS } else { 2 } {
        funnel(plan, team, input, output);
    } else {
        let radix = if team.is_on_one_host() && input.len <= TINY { FEW_RANKS } else { 2 };
        butterfly(plan, team, radix, input, output);
    }
}

/// Only the root needs an `output`; the others may work in theirs.
pub fn reduce(plan: &mut Builder, team: &Team, root: u32, input: Span, output: Option<Span>) {
    if team.size <= 2 || !is_shared_out(plan, team, input.len / team.size.ilog2() as usize) {
        let algorithm = if is_direct(plan, team) && team.size > 2 { direct::reduce } else { tree::reduce };
        return algorithm(plan, team, root, input, output);
    }
    if is_direct(plan, team) {
        let sizes = shares(plan, team, input.len);
        let mine = output.map_or_else(|| plan.scratch(sizes.of(team.me)), |output| output.block(&sizes, team.me));
        direct::reduce_share(plan, team, &sizes, input, mine);
        return direct::gather(plan, team, root, &sizes, mine, output.unwrap_or(Span::NOTHING));
    }
    let work = output.unwrap_or_else(|| plan.scratch(input.len));
    if let Some(levels) = team.levels(root) {
        reduce(plan, &levels.host, levels.leader, input, Some(work));
        if let Some(leaders) = &levels.leaders {
            reduce(plan, leaders, levels.root, work, Some(work));
        }
    } else {
        let sizes = shares(plan, team, input.len);
        reduce_shares(plan, team, &sizes, input, work);
        tree::gather(plan, team, root, &sizes, work.block(&sizes, team.me), Some(work));
    }
}

/// `sizes` are in rank order, and `output` may overlap `input`.
pub fn reduce_scatter(plan: &mut Builder, team: &Team, sizes: &Sizes, input: Span, output: Span) {
    if is_direct(plan, team) && (team.size <= 2 || input.len >= SHARE_FROM) {
        let mine = if output.area == input.area { plan.scratch(output.len) } else { output };
        direct::reduce_share(plan, team, sizes, input, mine);
        return plan.copy(mine, output);
    }
    let work = plan.scratch(input.len);
    if input.len < SHARE_FROM || team.levels(0).is_some() {
        allreduce(plan, team, input, work);
    } else {
        reduce_shares(plan, team, sizes, input, work);
    }
    plan.copy(work.block(sizes, team.peer(team.me)), output);
}

/// Reduces `operands` into `output` from the right, by way of `room`, which may be the last of them.
fn fold(plan: &mut Builder, operands: &[Span], room: Span, output: Span) {
    let (&(mut right), others) = operands.split_last().expect("a team has a rank");
    for (position, &left) in others.iter().enumerate().rev() {
        let into = if position == 0 { output } else { room };
        plan.reduce(left, right, into);
        right = into;
    }
}

/// An allreduce in which all ranks tell the first, which hands them the result.
fn funnel(plan: &mut Builder, team: &Team, input: Span, output: Span) {
    if team.me == 0 {
        let mut operands = vec![input];
        operands.extend((1..team.size).map(|_| plan.scratch(input.len)));
        (1..team.size).for_each(|from| plan.receive(team.peer(from), operands[from as usize]));
        plan.wait();
        fold(plan, &operands, operands[operands.len() - 1], output);
    } else {
        plan.send(team.peer(0), input);
        plan.wait();
    }
    direct::broadcast(plan, team, 0, output);
}

/// An allreduce in which groups of up to `radix` ranks tell one another all that they have, round after round.
fn butterfly(plan: &mut Builder, team: &Team, radix: u32, input: Span, output: Span) {
    let mut radices = Vec::new();
    let mut players = 1;
    while team.size / players > 1 {
        let next = radix.min(team.size / players);
        radices.push(next);
        players *= next;
    }
    // The rounds need a product of radices, so in each of the first few pairs one rank acts for both.
    let pairs = team.size - players;
    let paired = team.me < 2 * pairs;
    if paired && team.me.is_multiple_of(2) {
        plan.send(team.peer(team.me + 1), input);
        plan.wait();
        plan.receive(team.peer(team.me + 1), output);
        return plan.wait();
    }
    let mut partial = input;
    if paired {
        plan.receive_reduce(team.peer(team.me - 1), Side::Left, input, output);
        plan.wait();
        partial = output;
    }
    let me = if paired { team.me / 2 } else { team.me - pairs };
    let slots: Vec<Span> = (0..radix.min(team.size)).map(|_| plan.scratch(input.len)).collect();
    let mut stride = 1;
    for radix in radices {
        let seat = me / stride % radix;
        let peer = |other: u32| {
            let player = me - seat * stride + other * stride;
            team.peer(if player < pairs { 2 * player + 1 } else { player + pairs })
        };
        let others = (1..radix).map(|distance| (seat + distance) % radix);
        others.clone().for_each(|other| plan.send(peer(other), partial));
        others.for_each(|other| plan.receive(peer(other), slots[other as usize]));
        plan.wait();
        let operands = (0..radix).map(|other| if other == seat { partial } else { slots[other as usize] });
        fold(plan, &Vec::from_iter(operands), slots[radix as usize - 1], output);
        partial = output;
        stride *= radix;
    }
    plan.copy(partial, output);
    if paired {
        plan.send(team.peer(team.me - 1), output);
    }
    plan.wait();
}
