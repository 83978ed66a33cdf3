// A hash of the definitions that a dataset's rows depend on. While it stays the same, old rows stay right.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <pgtime.h>
}

namespace feature_ext::datasets {

class Fingerprint {
public:
    void add_text(const char *text);
    void add_function(Oid function);
    // For a query that calls a function whose body could use any function, operator, cast, type or view.
    void add_all_definitions();
    // Adds a domain's constraints, and the names of fields and of an enum's values, which appear in text and
    // JSON.
    void add_type(Oid type);
    // Adds the version of the library that implements the collation.
    void add_collation(Oid collation);
    // Adds every text search configuration and dictionary, and the files that they read.
    void add_text_search();
    // Adds the zone's rules, which an update of the time zone database can change.
    void add_time_zone(const pg_tz *zone);
    // Adds what changes when the table or a partition is rewritten, which can reorder rows that tie in a
    // window.
    void add_source(Oid table);
    // Adds what changes whenever the dataset's rows could have been modified without its guard trigger
    // firing.
    void add_dataset(Oid table);

    int64 value() const { return static_cast<int64>(hash_); }

private:
    void add_number(int64 number);
    void add_result(const char *sql, Oid object);

    uint64 hash_ = 0;
    List *types_ = NIL;
    List *collations_ = NIL;
    List *sources_ = NIL;
    bool has_all_definitions_ = false;
    bool has_text_search_ = false;
};

} // namespace feature_ext::datasets
