// An immutable jsonb value, or a part of one. An absent key and a JSON null are treated alike.
#pragma once

#include "pg/memory.h"

#include <initializer_list>

extern "C" {
#include <utils/jsonb.h>
}

namespace feature_ext::journeys {

class Json {
public:
    using Member = std::pair<const char *, Json>;

    Json() { value_.type = jbvNull; }
    Json(const char *text); // null for nullptr; the text is not copied
    Json(bool truth);
    Json(int number);
    explicit Json(Numeric number);
    explicit Json(const JsonbValue &value) : value_(value) {}
    static Json of(Datum jsonb);

    // Builds an object, leaving out null members.
    static Json object(std::span<const Member> members);
    static Json object(std::initializer_list<Member> members) { return object(std::span(members)); }
    static Json array(std::span<const Json> items);
    static Json list(std::initializer_list<Json> items) { return array(std::span(items)); }
    // A copy of an object in which these members are replaced, or removed if they are null.
    Json with(std::initializer_list<Member> changes) const;

    bool is_null() const { return value_.type == jbvNull; }
    bool is_string() const { return value_.type == jbvString; }
    bool is_number() const { return value_.type == jbvNumeric; }
    bool is_array() const { return value_.type == jbvBinary && JsonContainerIsArray(value_.val.binary.data); }
    bool is_object() const { return value_.type == jbvBinary && !is_array(); }
    const JsonbValue &value() const { return value_; }

    // The member with that key. It is null if there is none, or if this is not an object.
    Json operator[](std::string_view key) const;
    // The elements of an array, and the members of an object. Each is empty for any other value.
    Vector<Json> items() const;
    Vector<Member> members() const;

    // These read a member, and raise an error that names it if it is of another type.
    const char *text(const char *key) const;
    const char *text_or(const char *key, const char *fallback) const;
    bool flag_or(const char *key, bool fallback) const;
    int integer(const char *key) const;
    int integer_or(const char *key, int fallback) const;
    Vector<Json> items(const char *key) const; // empty if it is null
    Vector<const char *> texts(const char *key) const;

    // These read the value itself, and raise an error that calls it `name` if it is of another type.
    const char *as_text(const char *name) const;
    int as_integer(const char *name) const;
    Numeric as_number(const char *name) const;

    // The text of a string without its quotes, and the JSON text of any other value.
    const char *plain() const;
    const char *printed() const;
    Datum datum() const;

private:
    [[noreturn]] void fail_type(const char *name, const char *wanted) const;

    JsonbValue value_{};
};

} // namespace feature_ext::journeys
