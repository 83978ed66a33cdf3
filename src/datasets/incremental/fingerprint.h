// A hash of the definitions that a dataset's rows depend on. While it stays the same, old rows stay right.
#pragma once

#include "pg/nodes.h"

namespace feature_ext::datasets {

class Fingerprint {
public:
    void add_text(const char *text);
    void add_function(Oid function);
    // For a query that calls a function whose body could call any other.
    void add_all_functions();
    // The names of fields and of an enum's values, which appear in text and JSON.
    void add_type(Oid type);
    // What changes whenever the rows could have been changed past the guard.
    void add_dataset(Oid table);

    int64 value() const { return static_cast<int64>(hash_); }

private:
    void add_result(const char *sql, Oid object);

    uint64 hash_ = 0;
    List *types_ = NIL;
    bool has_all_functions_ = false;
};

} // namespace feature_ext::datasets
