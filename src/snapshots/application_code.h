// Finds the triggers, functions and rules that the stamp column would break. It analyses their SQL before and
// after the column is added, so what is broken already, or depends on values, is not held against the table.
#pragma once

#include "pg/memory.h"

namespace feature_ext::snapshots {

// A statement that fails to analyse. Line 0 stands for the whole object.
struct CodeFailure {
    const char *object;
    int line;
    const char *message;
    bool is_due_to_stamp = false; // whatever was found before the column was added
};

// Analyses the code that uses a table or its partitions, and returns what fails. The table must be locked.
Vector<CodeFailure> find_failures(Oid table);

// Raises an error that lists the code that fails now that the table has its stamp column, and did not fail
// before.
void refuse_new_failures(Oid table, const Vector<CodeFailure> &before);

} // namespace feature_ext::snapshots
