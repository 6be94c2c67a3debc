//! Writes, in C, the variables that programs take from a Fortran library: the special addresses, and what gfortran
//! makes of the constants and types in that MPI's modules.

use crate::abi::Abi;
use crate::constants;
use crate::header::{Define, HANDLES};

/// Each variable that programs recognise by its address, with its bytes.
const MPICH_SPECIAL: [(&str, usize); 22] = [
    ("mpipriv1_", 28),
    ("mpipriv2_", 24),
    ("mpiprivc_", 2),
    ("mpifcmb5_", 4),
    ("mpifcmb9_", 4),
    ("mpifcmba_", 4),
    ("mpipriv1", 28),
    ("mpipriv2", 24),
    ("mpiprivc", 2),
    ("mpifcmb5", 4),
    ("mpifcmb9", 4),
    ("mpifcmba", 4),
    ("MPIR_F08_MPI_BOTTOM", 4),
    ("MPIR_F08_MPI_IN_PLACE", 4),
    ("MPIR_F08_MPI_STATUS_IGNORE_OBJ", 20),
    ("MPIR_F08_MPI_STATUSES_IGNORE_OBJ", 20),
    ("__mpi_f08_link_constants_MOD_mpi_argv_null", 1),
    ("__mpi_f08_link_constants_MOD_mpi_argvs_null", 1),
    ("__mpi_f08_link_constants_MOD_mpi_buffer_automatic", 4),
    ("__mpi_f08_link_constants_MOD_mpi_errcodes_ignore", 4),
    ("__mpi_f08_link_constants_MOD_mpi_unweighted", 4),
    ("__mpi_f08_link_constants_MOD_mpi_weights_empty", 4),
];

macro_rules! special_arguments {
    ($($name:ident: $bytes:literal,)*) => {
        const OPEN_MPI_SPECIAL: &[(&str, usize)] = &[$((stringify!($name), $bytes)),*];
    };
}
include!("../../../libmpi/src/open_mpi/special_arguments.rs");

pub struct Variable {
    pub name: String,
    definition: String,
}

pub fn variables(constants: &[Define], abi: Abi) -> Vec<Variable> {
    let (special, handles): (&[_], Vec<_>) = match abi {
        Abi::Mpich => {
            let handles = constants.iter().filter(|constant| constant.handle.is_some());
            let symbol = |name: &str| format!("__mpi_f08_compile_constants_MOD_{}", name.to_lowercase());
            (&MPICH_SPECIAL, handles.map(|handle| (symbol(&handle.name), handle.value)).collect())
        }
        Abi::OpenMpi => {
            let symbols = |(name, value): (String, i32)| {
                let short = name.strip_suffix("_t").unwrap_or(&name);
                [(format!("__mpi_f08_types_MOD_mpi_{name}"), value), (format!("ompi_f08_mpi_{short}"), value)]
            };
            (OPEN_MPI_SPECIAL, constants::open_mpi_handles().into_iter().flat_map(symbols).collect())
        }
    };
    // The linker warns if a variable is less aligned than the common block that it meets.
    let special = special.iter().map(|&(name, bytes)| Variable {
        definition: format!("_Alignas(64) char {name}[{bytes}] = {{0}};"),
        name: name.into(),
    });
    let handles =
        handles.into_iter().map(|(name, value)| Variable { definition: format!("int {name} = {value};"), name });
    let types = HANDLES.map(|kind| (kind, 1)).into_iter().chain([("Status", abi.status_size())]);
    let types = types.flat_map(|(kind, integers)| abi.type_modules().map(|module| type_table(module, kind, integers)));
    special.chain(handles).chain(types.flatten()).collect()
}

/// What gfortran uses when a value of a module's type is passed as `class(*)`.
fn type_table(module: &str, kind: &str, integers: usize) -> [Variable; 3] {
    let qualified = format!("{module}_Mpi_{}", kind.to_lowercase());
    let [copy, initial, table] =
        ["copy", "def_init", "vtab"].map(|part| format!("__{module}_MOD___{part}_{qualified}"));
    let (hash, bytes) = (type_hash(&qualified), 4 * integers);
    [
        (format!("void {copy}(const void *from, void *to) {{ memmove(to, from, {bytes}); }}"), &copy),
        (format!("int {initial}[{integers}] = {{0}};"), &initial),
        (format!("struct type_table {table} = {{{hash}, {bytes}, 0, {initial}, {copy}, 0, 0}};"), &table),
    ]
    .map(|(definition, name)| Variable { name: name.clone(), definition })
}

/// The number by which gfortran tells types apart: the sdbm hash of the name, cut to eight digits.
pub fn type_hash(name: &str) -> u32 {
    name.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(65599).wrapping_add(byte.into())) % 100_000_000
}

pub fn definitions(variables: &[Variable]) -> String {
    let opening = "#include <string.h>\n\
        struct type_table { int hash; size_t size; void *extends, *initial, *copy, *final, *deallocate; };\n";
    variables.iter().fold(opening.into(), |text: String, variable| text + &variable.definition + "\n")
}
