// When two values count as the same, and hashes to match.
#pragma once

#include "kernels/hash.h"
#include "pg/values.h"

namespace feature_ext::engine {

class Equality {
public:
    enum class Kind {
        word,     // passed by value
        bytes,    // passed by reference; a varlena's header does not count
        function, // the type's own functions decide
    };

    // Values are equal only if their bytes are, so either can stand for the other.
    static Equality of_images(const ValueType &type);
    // Values are equal if a hashable equality operator says so. Toasted values must be detoasted first.
    static Equality of_operator(const ValueType &type, Oid equality_operator);

    Kind kind() const { return kind_; }
    const ValueType &type() const { return type_; }
    bool compares_images() const { return kind_ != Kind::function; }

    // A type's own functions may allocate in the current memory context.
    void hash(const Datum *values, const bool *nulls, int count, uint64 *hashes) const;
    bool same(NullableDatum a, NullableDatum b) const;

    template <Kind kind>
    bool same_as(Datum a, Datum b) const {
        if constexpr (kind == Kind::word) {
            return type_.widen(a) == type_.widen(b);
        } else if constexpr (kind == Kind::bytes) {
            const std::string_view left = bytes_of(a);
            const std::string_view right = bytes_of(b);
            return left.size() == right.size() && kernels::same_bytes(left.data(), right.data(), left.size());
        } else {
            return DatumGetBool(FunctionCall2Coll(equal_, type_.collation, a, b));
        }
    }

    // Whether the value is compressed or stored out of line, so that its bytes cannot be compared.
    bool is_toasted(Datum value) const {
        const char *pointer = DatumGetPointer(value);
        return type_.length == -1 && !is_short(value) &&
               (VARATT_IS_EXTERNAL(pointer) || VARATT_IS_COMPRESSED(pointer));
    }
    // Replaces toasted values by plain copies in the current memory context.
    void detoast(Datum *values, const bool *nulls, int count) const;

private:
    Equality(const ValueType &type, Kind kind) : type_(type), kind_(kind) {}

    // The usual varlena: one byte of header, and not toasted.
    static bool is_short(Datum value) {
        return VARATT_IS_1B(DatumGetPointer(value)) && !VARATT_IS_1B_E(DatumGetPointer(value));
    }

    std::string_view bytes_of(Datum value) const {
        const char *pointer = DatumGetPointer(value);
        if (type_.length == -1 && is_short(value)) [[likely]]
            return {VARDATA_1B(pointer), VARSIZE_1B(pointer) - VARHDRSZ_SHORT};
        if (type_.length == -1)
            return {VARDATA_ANY(pointer), VARSIZE_ANY_EXHDR(pointer)};
        return {pointer, type_.size_of(value)};
    }

    ValueType type_;
    Kind kind_;
    FmgrInfo *hash_ = nullptr;
    FmgrInfo *equal_ = nullptr;
};

} // namespace feature_ext::engine
