/* What the C calls for datatypes and operations add to the compiled types: handles, decoding and checks. One rank. */
#include <limits.h>

#include "error_class.h"

#define SELF MPI_COMM_SELF

static void wrong_arguments(void) {
    MPI_Datatype type = MPI_INT, huge;
    MPI_Op op = MPI_SUM;
    int four = 4, two = 2, three = 3, words[2] = {0}, position = 0;
    MPI_Aint bytes;
    FAILS(MPI_Type_free(&type), MPI_ERR_TYPE, "MPI_INT is predefined");
    FAILS(MPI_Op_free(&op), MPI_ERR_OP, "predefined");
    FAILS(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT, "-1");
    FAILS(MPI_Type_vector(1, -2, 1, MPI_INT, &type), MPI_ERR_ARG, "-2");
    FAILS(MPI_Type_create_indexed_block(0, -2, NULL, MPI_INT, &type), MPI_ERR_ARG, "-2");
    FAILS(MPI_Type_create_subarray(1, &four, &two, &three, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG, "dimension 0");
    FAILS(MPI_Type_create_hvector(3, 1, LONG_MAX, MPI_INT, &type), MPI_ERR_COUNT, "overflow");
    MPI_Type_contiguous_c(1L << 60, MPI_INT, &huge);
    FAILS(MPI_Type_contiguous(2, huge, &type), MPI_ERR_COUNT, "overflow");
    CHECK(MPI_Type_size(huge, &four) == MPI_SUCCESS && four == MPI_UNDEFINED);
    FAILS(MPI_Type_get_envelope(huge, &two, &two, &two, &two), MPI_ERR_TYPE, "_c call");
    FAILS(MPI_Pack(&three, 1, MPI_INT, words, 3, &position, SELF), MPI_ERR_TRUNCATE, "3 left");
    FAILS(MPI_Unpack(words, 8, (position = 9, &position), &two, 1, MPI_INT, SELF), MPI_ERR_ARG, "position 9");
    CHECK(words[0] == 0);
    FAILS(MPI_Pack_external_size("native", 1, MPI_INT, &bytes), MPI_ERR_UNSUPPORTED_DATAREP, "native");
    CHECK(MPI_Pack_external_size(" External32\n", 3, MPI_LONG, &bytes) == MPI_SUCCESS && bytes == 12);
    FAILS(MPI_Reduce_local(words, words + 1, 1, MPI_FLOAT, MPI_BXOR), MPI_ERR_OP, "MPI_BXOR does not apply to MPI_FLOAT");
}

static void a_type_is_decoded_after_its_parts_are_freed(void) {
    MPI_Datatype inner, outer, part;
    MPI_Count counts[3], sizes[4];
    int combiner, integers[3];
    MPI_Type_vector(2, 3, 5, MPI_SHORT, &inner);
    MPI_Type_create_hvector_c(7, 1, 1L << 40, inner, &outer);
    MPI_Type_free(&inner);
    MPI_Type_get_envelope_c(outer, sizes, sizes + 1, sizes + 2, sizes + 3, &combiner);
    CHECK(combiner == MPI_COMBINER_HVECTOR && sizes[0] + sizes[1] == 0 && sizes[2] == 3 && sizes[3] == 1);
    MPI_Type_get_contents_c(outer, 0, 0, 3, 1, NULL, NULL, counts, &inner);
    CHECK(counts[0] == 7 && counts[1] == 1 && counts[2] == 1L << 40);
    FAILS(MPI_Type_get_contents(inner, 2, 0, 1, integers, NULL, &part), MPI_ERR_ARG, "room for 2");
    MPI_Type_get_contents(inner, 3, 0, 1, integers, NULL, &part);
    CHECK(integers[0] == 2 && integers[1] == 3 && integers[2] == 5 && part == MPI_SHORT);
    CHECK(MPI_Type_free(&inner) == MPI_SUCCESS);
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
    wrong_arguments();
    a_type_is_decoded_after_its_parts_are_freed();
    return MPI_Finalize();
}
