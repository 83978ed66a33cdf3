// Values that aggregates tell apart, order and print: categories, and the values that are counted or listed.
#pragma once

#include "functions/aggregates/aggregate.h"

extern "C" {
#include <common/hashfn.h>
}

namespace feature_ext::aggregates {

// Integers, floats, times and strings of up to seven bytes are wholly in `word`, which orders as they do. A
// longer string has its start there, and is a text in `rest`. Any other type is a datum in `rest`.
struct Key {
    int64 word;
    Datum rest;
};

class KeyType {
public:
    using Key = aggregates::Key;

    enum class Use {
        counted,  // any type that can be hashed, under its own equality
        listed,   // types with one spelling for each value; strings compare bytewise
        category, // likewise, but no floats, which print rounded
    };

    KeyType(const AggregateCall &call, int argument, Use use);

    // The key may point into `value`, or into the current context.
    Key read(Datum value) const;

    Key copy(Key key, MemoryContext context) const { return in_word(key) ? key : copy_rest(key, context); }
    void free_copy(Key key) const {
        if (!in_word(key) && !by_value_)
            pfree(DatumGetPointer(key.rest));
    }

    uint64 hash(Key key) const { return in_word(key) ? key.word : hash_rest(key); }
    bool equal(Key a, Key b) const { return a.word == b.word && (in_word(a) || equal_rest(a, b)); }
    bool less(Key a, Key b) const {
        return a.word != b.word ? a.word < b.word : !in_word(a) && compare_rest(a, b) < 0;
    }

    void print(StringInfo out, Key key) const;
    // Prints a key as the name of a JSON member. Different keys get different names.
    void print_json_name(StringInfo out, Key key) const;

    void write(StringInfo out, Key key) const;
    Key receive(StringInfo in) const;

private:
    enum class Form { word, string, datum };

    bool in_word(Key key) const { return key.rest == 0 && form_ != Form::datum; }
    void look_up_functions(const AggregateCall &call, int argument, Use use);
    Key copy_rest(Key key, MemoryContext context) const;
    uint64 hash_rest(Key key) const;
    bool equal_rest(Key a, Key b) const;
    int compare_rest(Key a, Key b) const;

    Oid type_;
    Oid collation_;
    Form form_ = Form::datum;
    int16 length_ = -1;
    bool by_value_ = false;
    mutable FmgrInfo hash_{}, equal_{}, compare_{}, output_{};
};

} // namespace feature_ext::aggregates
