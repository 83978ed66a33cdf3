#include "datasets/limits.h"

#include "pg/postgres.h"

#include <climits>

extern "C" {
#include <utils/guc.h>
}

namespace feature_ext::datasets {
namespace {

constexpr const char *size_setting = "feature_ext.derived_max_size";

int max_columns = 0;
int max_kilobytes = 10 << 20;

} // namespace

void define_limits() {
    DefineCustomIntVariable("feature_ext.derived_max_columns",
                            "Sets how many columns a derived dataset may have.", "Zero lifts the limit.",
                            &max_columns, max_columns, 0, INT_MAX, PGC_SUSET, 0, nullptr, nullptr, nullptr);
    DefineCustomIntVariable(size_setting, "Sets how large the rows of a derived dataset may be in all.",
                            "Zero lifts the limit.", &max_kilobytes, max_kilobytes, 0, INT_MAX, PGC_SUSET,
                            GUC_UNIT_KB, nullptr, nullptr, nullptr);
}

void check_column_count(int columns) {
    if (max_columns != 0 && columns > max_columns)
        ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS), errmsg("too many columns for a derived dataset"),
                errdetail("The query has %d, and the limit is %d.", columns, max_columns),
                errhint("Select fewer, or have a superuser increase feature_ext.derived_max_columns."));
}

void check_size(int64_t bytes) {
    if (max_kilobytes != 0 && bytes > int64_t{max_kilobytes} << 10)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("a derived dataset can hold at most %s",
                       GetConfigOptionByName(size_setting, nullptr, false)),
                errhint("Select fewer rows or columns, or have a superuser increase %s.", size_setting));
}

} // namespace feature_ext::datasets
