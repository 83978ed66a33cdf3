#include "journeys/engine/fields.h"

#include "journeys/errors.h"
#include "pg/expressions.h"
#include "pg/scoped_value.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/float.h>
#include <utils/json.h>
#include <utils/lsyscache.h>
#include <utils/timestamp.h>
}

namespace feature_ext::journeys {
namespace {

constexpr size_t deepest_arrays = 32;

Vector<const char *> keys_from(const Json &list) {
    Vector<const char *> keys;
    for (const Json &key : list.items())
        keys.push_back(key.as_text("within"));
    return keys;
}

Json follow(Json json, std::span<const char *const> keys) {
    for (const char *key : keys)
        json = json[key];
    return json;
}

// The copy outlasts later reads of the column.
Json copy_of(NullableDatum jsonb) {
    return jsonb.isnull ? Json() : Json::of(PointerGetDatum(PG_DETOAST_DATUM_COPY(jsonb.value)));
}

FieldType type_of(const Json &leaf) {
    if (leaf.is_number())
        return FieldType::number;
    return leaf.value().type == jbvBool ? FieldType::boolean : FieldType::text;
}

std::string_view text_of(const Json &leaf) {
    const JsonbValue &value = leaf.value();
    if (leaf.is_string())
        return {value.val.string.val, static_cast<size_t>(value.val.string.len)};
    if (leaf.is_number())
        return DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value.val.numeric)));
    return leaf.is_null() ? "" : leaf.printed();
}

std::string_view canonical_number(std::string_view number) {
    if (number.find('.') != std::string_view::npos && number.find('e') == std::string_view::npos) {
        number.remove_suffix(number.size() - number.find_last_not_of('0') - 1);
        number.remove_suffix(number.ends_with('.') ? 1 : 0);
    }
    return number == "-0" ? "0" : number;
}

// PostgreSQL compares intervals by their length, with 30 days to a month and 24 hours to a day.
const char *canonical_interval(const char *printed) {
    const Interval *span = DatumGetIntervalP(DirectFunctionCall3(
        interval_in, CStringGetDatum(printed), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
    const int128 length = (int128{span->month} * DAYS_PER_MONTH + span->day) * USECS_PER_DAY + span->time;
    return psprintf(INT64_FORMAT " " INT64_FORMAT, static_cast<int64>(length / USECS_PER_DAY),
                    static_cast<int64>(length % USECS_PER_DAY));
}

} // namespace

bool can_be_kept(Oid type) {
    constexpr std::array<Oid, 13> types{INT2OID,        INT4OID,     INT8OID, FLOAT4OID, FLOAT8OID,
                                        NUMERICOID,     BOOLOID,     DATEOID, TIMEOID,   TIMESTAMPOID,
                                        TIMESTAMPTZOID, INTERVALOID, UUIDOID};
    return std::ranges::count(types, type) > 0;
}

FieldReader::FieldReader(const Json &binding, FieldReaders &all)
    : all_(all), input_(binding.integer("input")),
      type_(static_cast<FieldType>(
          choose("type", binding.text("type"), {"text", "number", "boolean", "json"}))),
      texts_{&all.events_.level} {
    if (const Oid declared = binding.integer_or("sql_type", InvalidOid); can_be_kept(declared))
        sql_type_ = declared;
    const Vector<Json> within = binding.items("within");
    if (within.size() > deepest_arrays)
        ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                errmsg("a field cannot lie in more than %zu arrays", deepest_arrays));
    for (const Json &keys : within) {
        texts_.level = array_ = all.array(texts_.level, input_, keys_);
        keys_ = keys_from(keys);
    }
    for (const Json &input : binding.items("lookups"))
        lookup_inputs_.push_back(input.as_integer("lookups"));
}

const ValueColumn &FieldReader::texts() {
    if (std::exchange(batch_, all_.batch_) != all_.batch_) {
        texts_.ids.resize(level()->size);
        forget_changed_codes(all_.input(input_).column);
        if (plain_input())
            read_plain();
        else
            read_json();
    }
    return texts_;
}

const ValueColumn &FieldReader::canonical_texts() {
    const ValueColumn &printed = texts();
    const bool is_interval = sql_type_ == INTERVALOID;
    if (!is_interval && type_ != FieldType::number && type_ != FieldType::json)
        return printed;
    canonical_texts_.level = printed.level;
    canonical_texts_.ids.resize(printed.ids.size());
    ValueDictionary &values = all_.values_;
    engine::for_each_row(level()->size, [&](int64 element) {
        ValueId id = printed.ids[element];
        if (id != no_value && (is_interval || type_at(element) == FieldType::number))
            id = canonical_.get(id, [&] {
                return values.add(is_interval ? canonical_interval(values.string_of(id))
                                              : canonical_number(values.bytes_of(id)));
            });
        canonical_texts_.ids[element] = id;
    });
    return canonical_texts_;
}

void FieldReader::forget_changed_codes(const engine::Column &column) {
    if (column.codes == nullptr || column.dictionary->id() == dictionary_)
        return;
    dictionary_ = column.dictionary->id();
    by_code_.clear();
    types_by_code_.clear();
}

void FieldReader::read_json() {
    for (size_t next = lookups_.size(); next < lookup_inputs_.size(); ++next) {
        const NullableDatum table = all_.input(lookup_inputs_[next], JSONBOID).column[0];
        const MemoryScope scope(all_.memory_);
        lookups_.push_back(copy_of(table));
    }
    const engine::Column column = all_.input(input_, JSONBOID).column;
    const auto leaf_at = [&](int64 element) {
        if (array_ == nullptr)
            return column[element].isnull ? Json() : Json::of(column[element].value);
        Json leaf = follow(array_->elements[element], keys_);
        for (const Json &table : lookups_)
            leaf = leaf.is_null() ? leaf : table[text_of(leaf)];
        return leaf;
    };

    types_.resize(level()->size);
    MemoryContext scratch = new_small_context(CurrentMemoryContext, "journey field");
    const MemoryScope scope(scratch);
    engine::for_each_row(level()->size, [&](int64 element) {
        reset_memory(scratch);
        if (array_ == nullptr && column.codes != nullptr) {
            const engine::Code code = column.codes[element];
            texts_.ids[element] =
                by_code_.get(code, [&] { return all_.values_.add(text_of(leaf_at(element))); });
            types_[element] = types_by_code_.get(code, [&] { return type_of(leaf_at(element)); });
            return;
        }
        const Json leaf = leaf_at(element);
        texts_.ids[element] = all_.values_.add(text_of(leaf));
        types_[element] = type_of(leaf);
    });
}

ValueId FieldReader::value_of(Datum value, const ValueType &type) {
    if (type.oid == BOOLOID)
        return all_.values_.add(DatumGetBool(value) ? "true" : "false");
    if (type.oid == TEXTOID || type.oid == VARCHAROID) {
        text *plain = DatumGetTextPP(value);
        const ValueId id = all_.values_.add({VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain)});
        if (PointerGetDatum(plain) != value)
            pfree(plain);
        return id;
    }
    // Saved filters must not depend on the session's settings.
    if (type.oid == DATEOID)
        return all_.values_.add(JsonEncodeDateTime(nullptr, value, DATEOID, nullptr));
    if (type.oid == TIMESTAMPOID || type.oid == TIMESTAMPTZOID) {
        const int64 time = DatumGetInt64(value);
        const bool is_local = type.oid == TIMESTAMPOID || TIMESTAMP_NOT_FINITE(time);
        return all_.values_.add(time_text(is_local ? time : all_.clock_.local(time)));
    }
    if (!OidIsValid(output_.fn_oid)) {
        Oid function = InvalidOid;
        bool is_varlena = false;
        getTypeOutputInfo(type.oid, &function, &is_varlena);
        fmgr_info_cxt(function, &output_, all_.memory_);
    }
    char *printed = nullptr;
    with_value(extra_float_digits, 1, [&] {
        with_value(IntervalStyle, INTSTYLE_POSTGRES, [&] { printed = OutputFunctionCall(&output_, value); });
    });
    const ValueId id = all_.values_.add(printed);
    pfree(printed);
    return id;
}

void FieldReader::read_plain() {
    const engine::Column column = all_.input(input_).column;
    const ValueType type = all_.input(input_).type;
    ValueId *ids = texts_.ids.data();
    const auto read = [&](int64 row) {
        const NullableDatum value = column[row];
        if (value.isnull)
            return no_value;
        if (!type.by_value)
            return value_of(value.value, type);
        auto &known = by_word_.find_or_add(type.widen(value.value));
        return known.value != no_value ? known.value : known.value = value_of(value.value, type);
    };
    if (column.codes == nullptr)
        engine::for_each_row(level()->size, [&](int64 row) { ids[row] = read(row); });
    else
        engine::for_each_row(level()->size, [&, codes = column.codes](int64 row) {
            ids[row] = by_code_.get(codes[row], [&] { return read(row); });
        });
}

void FieldReader::read_numbers(Vector<Amount> &numbers) {
    numbers.resize(level()->size);
    const engine::Column column = all_.input(input_).column;
    const ValueType type = all_.input(input_).type;
    const bool is_integer = type.oid == INT2OID || type.oid == INT4OID || type.oid == INT8OID;
    if (is_integer || type.oid == FLOAT8OID) {
        engine::for_each_row(level()->size, [&](int64 row) {
            const auto [value, is_null] = column[row];
            numbers[row] = is_null      ? Amount()
                           : is_integer ? Amount::whole(type.widen(value))
                                        : Amount::approximate(DatumGetFloat8(value));
        });
        return;
    }
    engine::for_each_row(level()->size, [&, ids = texts().ids.data()](int64 element) {
        const bool is_number = ids[element] != no_value && type_at(element) == FieldType::number;
        numbers[element] = is_number ? all_.values_.number_of(ids[element]) : Amount();
        // NaN or an infinity.
        if (is_number && !numbers[element].exists())
            numbers[element] = Amount::approximate(strtod(all_.values_.string_of(ids[element]), nullptr));
    });
}

const TaskInput &FieldReaders::input(int number, Oid type) const {
    if (number < 0 || number >= std::ssize(inputs_) || (OidIsValid(type) && inputs_[number].type.oid != type))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("input %d of a journey is missing, or of the wrong type", number));
    return inputs_[number];
}

ArrayLevel *FieldReaders::array(NestingLevel *parent, int input, const Vector<const char *> &keys) {
    const auto same = [](const char *a, const char *b) { return strcmp(a, b) == 0; };
    for (ArrayLevel *array : arrays_) {
        if (array->parent == parent && array->input == input && std::ranges::equal(array->keys, keys, same))
            return array;
    }
    ArrayLevel *array = arrays_.emplace_back(make<ArrayLevel>());
    array->parent = parent;
    array->input = input;
    array->keys = keys;
    return array;
}

void FieldReaders::read(ArrayLevel &array) const {
    const engine::Column column = input(array.input, JSONBOID).column;
    array.elements.clear();
    array.within.resize(array.parent->size);
    engine::for_each_row(array.parent->size, [&](int64 outer) {
        const Json whole = array.parent == &events_.level
                               ? copy_of(column[outer])
                               : follow(static_cast<ArrayLevel *>(array.parent)->elements[outer], array.keys);
        const Vector<Json> items = whole.items();
        array.within[outer] = {std::ssize(array.elements), std::ssize(array.elements) + std::ssize(items)};
        array.elements.insert(array.elements.end(), items.begin(), items.end());
    });
    array.size = std::ssize(array.elements);
}

void FieldReaders::begin(std::span<const TaskInput> inputs) {
    inputs_ = inputs;
    ++batch_;
    for (ArrayLevel *array : arrays_)
        read(*array);
}

} // namespace feature_ext::journeys
