// Writes pieces of SQL. Every result is in the current memory context, and means the same whatever the search
// path is.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <lib/stringinfo.h>
}

namespace feature_ext {

// Pieces of text with a separator between them.
class SqlList {
public:
    explicit SqlList(const char *separator = ", ") : separator_(separator) {}

    void add(const char *piece) { appendStringInfo(text_, "%s%s", empty() ? "" : separator_, piece); }
    bool empty() const { return text_->len == 0; }
    const char *text() const { return text_->data; }

private:
    const char *separator_;
    StringInfo text_ = makeStringInfo();
};

// Joins what `text_of` returns for each element of a range.
template <typename Range, typename TextOf>
const char *sql_list(const Range &elements, const TextOf &text_of, const char *separator = ", ") {
    SqlList list(separator);
    for (const auto &element : elements)
        list.add(text_of(element));
    return list.text();
}

// `a, "B"`, from a list of C strings.
const char *identifier_list(const List *names);
// `public.a, public."B"`, from a list of OIDs.
const char *table_list(const List *tables);

// The name of a type. Without a modifier it has no length or precision, so a cast to it cuts nothing off.
const char *type_sql(Oid type, int32 modifier = -1);
// `(value)::type`, where `value` is an expression in SQL.
const char *cast_sql(const char *value, Oid type);

// `'text'::type`, where `text` is data in the type's input format. A null pointer gives `NULL::type`.
const char *typed_literal(const char *text, Oid type);
inline const char *text_literal(const char *text) {
    return typed_literal(text, TEXTOID);
}
// The same for a value, as its type prints it under the current settings.
const char *datum_literal(NullableDatum value, Oid type);

} // namespace feature_ext
