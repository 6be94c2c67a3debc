// What MPICH's C++ bindings need from the library beyond the C calls: exceptions and C++ callbacks.
#include <mpi.h>

static int handled;

static void handle(MPI::Comm &comm, int *code, ...) {
    if (comm == MPI::COMM_WORLD) handled = MPI::Get_error_class(*code);
}

int main() {
    int thrown = 0;
    MPI::Init();
    MPI::COMM_WORLD.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    try {
        MPI::COMM_WORLD.Send(&thrown, 1, MPI::INT, 99, 0);
    } catch (MPI::Exception &error) {
        thrown = error.Get_error_class();
    }
    MPI::COMM_WORLD.Set_errhandler(MPI::Comm::Create_errhandler(handle));
    MPI::COMM_WORLD.Call_errhandler(MPI_ERR_TAG);
    MPI::Finalize();
    return thrown == MPI_ERR_RANK && handled == MPI_ERR_TAG ? 0 : 1;
}
