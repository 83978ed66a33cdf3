#include "journeys/json.h"

extern "C" {
#include <mb/pg_wchar.h>
#include <utils/builtins.h>
}

namespace feature_ext::journeys {
namespace {

void push(JsonbParseState *&state, JsonbIteratorToken token, const Json &json) {
    JsonbValue value = json.value();
    pushJsonbValue(&state, token, &value);
}

Json finish(JsonbParseState *&state, JsonbIteratorToken token) {
    return Json::of(JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, token, nullptr))));
}

} // namespace

Json::Json(const char *text) : Json() {
    if (text == nullptr)
        return;
    value_.type = jbvString;
    value_.val.string = {static_cast<int>(strlen(text)), const_cast<char *>(text)};
}

Json::Json(bool truth) {
    value_.type = jbvBool;
    value_.val.boolean = truth;
}

Json::Json(int number) : Json(int64_to_numeric(number)) {}

Json::Json(Numeric number) {
    value_.type = jbvNumeric;
    value_.val.numeric = number;
}

Json Json::of(Datum jsonb) {
    Jsonb *whole = DatumGetJsonbP(jsonb);
    JsonbValue value;
    if (JB_ROOT_IS_SCALAR(whole))
        JsonbExtractScalar(&whole->root, &value);
    else
        JsonbToJsonbValue(whole, &value);
    return Json(value);
}

Json Json::object(std::span<const Member> members) {
    JsonbParseState *state = nullptr;
    pushJsonbValue(&state, WJB_BEGIN_OBJECT, nullptr);
    for (const auto &[key, value] : members) {
        if (!value.is_null()) {
            push(state, WJB_KEY, key);
            push(state, WJB_VALUE, value);
        }
    }
    return finish(state, WJB_END_OBJECT);
}

Json Json::array(std::span<const Json> items) {
    JsonbParseState *state = nullptr;
    pushJsonbValue(&state, WJB_BEGIN_ARRAY, nullptr);
    for (const Json &item : items)
        push(state, WJB_ELEM, item);
    return finish(state, WJB_END_ARRAY);
}

Json Json::with(std::initializer_list<Member> changes) const {
    Vector<Member> all = members();
    for (const Member &change : changes) {
        std::erase_if(all, [&](const Member &member) { return strcmp(member.first, change.first) == 0; });
        all.push_back(change);
    }
    return object(all);
}

Json Json::operator[](std::string_view key) const {
    JsonbValue found;
    if (!is_object() || getKeyJsonValueFromContainer(value_.val.binary.data, key.data(),
                                                     static_cast<int>(key.size()), &found) == nullptr)
        return {};
    return Json(found);
}

Vector<Json> Json::items() const {
    Vector<Json> items;
    if (!is_array())
        return items;
    JsonbIterator *iterator = JsonbIteratorInit(value_.val.binary.data);
    JsonbValue value;
    while (const JsonbIteratorToken token = JsonbIteratorNext(&iterator, &value, true)) {
        if (token == WJB_ELEM)
            items.emplace_back(value);
    }
    return items;
}

Vector<Json::Member> Json::members() const {
    Vector<Member> members;
    if (!is_object())
        return members;
    JsonbIterator *iterator = JsonbIteratorInit(value_.val.binary.data);
    JsonbValue value;
    while (const JsonbIteratorToken token = JsonbIteratorNext(&iterator, &value, true)) {
        if (token == WJB_KEY)
            members.emplace_back(Json(value).plain(), Json());
        else if (token == WJB_VALUE)
            members.back().second = Json(value);
    }
    return members;
}

void Json::fail_type(const char *name, const char *wanted) const {
    if (is_null())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" is missing or null, but must be %s", name, wanted));
    constexpr int shown_bytes = 100;
    const char *given = printed();
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("\"%s\" must be %s, not %.*s", name, wanted,
                   pg_mbcliplen(given, static_cast<int>(strlen(given)), shown_bytes), given));
}

const char *Json::as_text(const char *name) const {
    if (!is_string())
        fail_type(name, "a string");
    return plain();
}

Numeric Json::as_number(const char *name) const {
    if (!is_number())
        fail_type(name, "a number");
    return value_.val.numeric;
}

int Json::as_integer(const char *name) const {
    const double number =
        DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(as_number(name))));
    if (number != std::trunc(number) || std::abs(number) > PG_INT32_MAX)
        fail_type(name, "an integer");
    return static_cast<int>(number);
}

const char *Json::text(const char *key) const {
    return (*this)[key].as_text(key);
}

const char *Json::text_or(const char *key, const char *fallback) const {
    return (*this)[key].is_null() ? fallback : text(key);
}

bool Json::flag_or(const char *key, bool fallback) const {
    const Json flag = (*this)[key];
    if (!flag.is_null() && flag.value_.type != jbvBool)
        flag.fail_type(key, "true or false");
    return flag.is_null() ? fallback : flag.value_.val.boolean;
}

int Json::integer(const char *key) const {
    return (*this)[key].as_integer(key);
}

int Json::integer_or(const char *key, int fallback) const {
    return (*this)[key].is_null() ? fallback : integer(key);
}

Vector<Json> Json::items(const char *key) const {
    const Json array = (*this)[key];
    if (!array.is_null() && !array.is_array())
        array.fail_type(key, "an array");
    return array.items();
}

Vector<const char *> Json::texts(const char *key) const {
    Vector<const char *> texts;
    for (const Json &item : items(key))
        texts.push_back(item.as_text(psprintf("%s[%zu]", key, texts.size() + 1)));
    return texts;
}

const char *Json::plain() const {
    return is_string() ? pnstrdup(value_.val.string.val, value_.val.string.len) : printed();
}

const char *Json::printed() const {
    Jsonb *whole = DatumGetJsonbP(datum());
    return JsonbToCString(nullptr, &whole->root, static_cast<int>(VARSIZE(whole)));
}

Datum Json::datum() const {
    JsonbValue value = value_;
    return JsonbPGetDatum(JsonbValueToJsonb(&value));
}

} // namespace feature_ext::journeys
