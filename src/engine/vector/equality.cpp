#include "engine/vector/equality.h"

extern "C" {
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::engine {
namespace {

bool equal_means_identical(Oid function, Oid collation) {
    switch (function) {
    case F_BOOLEQ:
    case F_BYTEAEQ:
    case F_DATE_EQ:
    case F_ENUM_EQ:
    case F_INT2EQ:
    case F_INT4EQ:
    case F_INT8EQ:
    case F_OIDEQ:
    case F_TIMESTAMP_EQ:
    case F_TIMESTAMPTZ_EQ:
    case F_UUID_EQ:
        return true;
    case F_TEXTEQ:
        return OidIsValid(collation) && get_collation_isdeterministic(collation);
    default:
        return false;
    }
}

FmgrInfo *look_up(Oid function) {
    auto *info = make<FmgrInfo>();
    fmgr_info(function, info);
    return info;
}

} // namespace

Equality Equality::of_images(const ValueType &type) {
    return {type, type.by_value ? Kind::word : Kind::bytes};
}

Equality Equality::of_operator(const ValueType &type, Oid equality_operator) {
    const Oid equal = get_opcode(equality_operator);
    if (equal_means_identical(equal, type.collation))
        return of_images(type);

    Oid hash = InvalidOid;
    if (!get_op_hash_functions(equality_operator, &hash, nullptr))
        elog(ERROR, "could not find hash function for hash operator %u", equality_operator);
    Equality equality(type, Kind::function);
    equality.hash_ = look_up(hash);
    equality.equal_ = look_up(equal);
    return equality;
}

void Equality::hash(const Datum *values, const bool *nulls, int count, uint64 *hashes) const {
    const auto hash_each = [=](auto hash_one) {
        for (int row = 0; row < count; ++row)
            hashes[row] = nulls[row] ? 0 : hash_one(values[row]);
    };
    switch (kind_) {
    case Kind::word:
        return hash_each([type = type_](Datum value) { return kernels::mix(type.widen(value)); });
    case Kind::bytes:
        // The lambda takes a copy, so that the compiler knows that storing a hash cannot change it.
        return hash_each([self = *this](Datum value) {
            const std::string_view bytes = self.bytes_of(value);
            return kernels::hash_bytes(bytes.data(), bytes.size());
        });
    case Kind::function:
        return hash_each([this](Datum value) {
            return kernels::mix(DatumGetUInt32(FunctionCall1Coll(hash_, type_.collation, value)));
        });
    }
}

bool Equality::same(NullableDatum a, NullableDatum b) const {
    if (a.isnull || b.isnull)
        return a.isnull == b.isnull;
    switch (kind_) {
    case Kind::word:
        return same_as<Kind::word>(a.value, b.value);
    case Kind::bytes:
        return same_as<Kind::bytes>(a.value, b.value);
    case Kind::function:
        break;
    }
    return same_as<Kind::function>(a.value, b.value);
}

void Equality::detoast(Datum *values, const bool *nulls, int count) const {
    if (type_.length != -1)
        return;
    for (int row = 0; row < count; ++row) {
        if (!nulls[row] && is_toasted(values[row])) [[unlikely]]
            values[row] = PointerGetDatum(PG_DETOAST_DATUM_PACKED(values[row]));
    }
}

} // namespace feature_ext::engine
