#include "templates/tags.h"

#include "dialect/setting.h"
#include "pg/memory.h"
#include "pg/names.h"
#include "pg/sql_text.h"
#include "templates/duration.h"
#include "templates/properties.h"

extern "C" {
#include <lib/stringinfo.h>
#include <mb/pg_wchar.h>
#include <parser/scansup.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/float.h>
#include <utils/json.h>
#include <utils/varlena.h>
}

namespace feature_ext::templates {
namespace {

// {{name "argument" option="value"}}
struct Tag {
    const char *option(const char *wanted) const {
        const auto found =
            std::ranges::find_if(options, [&](const auto &one) { return same_name(one.first, wanted); });
        return found == options.end() ? nullptr : found->second;
    }

    Vector<const char *> arguments;
    Vector<std::pair<const char *, const char *>> options;
};

class Expander;

struct TagForm {
    const char *name;
    void (Expander::*write)(const TagForm &form, const Tag &tag);
    size_t arguments = 0;
    std::array<const char *, 3> options{};
    const char *example = "";
};

class Expander {
public:
    Expander(const char *text, dialect::Dialect dialect, Unset unset)
        : text_(text), at_(text), dialect_(dialect), unset_(unset) {}

    const char *expand() {
        while (*at_ != '\0') {
            CHECK_FOR_INTERRUPTS();
            if (take("\\{{"))
                write("{{");
            else if (const TagForm *form = take_opening())
                (this->*form->write)(*form, read_tag(*form));
            else
                appendStringInfoChar(output_, *at_++);
        }
        return output_->data;
    }

private:
    static const std::array<TagForm, 8> forms;

    bool take(std::string_view expected) {
        const bool matches = strncmp(at_, expected.data(), expected.size()) == 0;
        at_ += matches ? expected.size() : 0;
        return matches;
    }

    void skip_spaces() {
        while (scanner_isspace(*at_))
            at_++;
    }

    const char *take_word() {
        const char *begin = at_;
        while (is_name_character(*at_))
            at_++;
        return pnstrdup(begin, at_ - begin);
    }

    // Consumes the start of a tag and returns its form, or returns nullptr. An array such as {{1,2},{3,4}} or
    // {{ms},{us}} is not a tag.
    const TagForm *take_opening() {
        tag_start_ = at_;
        if (!take("{{"))
            return nullptr;
        skip_spaces();
        const char *name = take_word();
        const auto *form =
            std::ranges::find_if(forms, [&](const TagForm &one) { return same_name(one.name, name); });
        if (form != forms.end() && *at_ != ',' && (at_[0] != '}' || at_[1] != ','))
            return form;
        at_ = tag_start_;
        return nullptr;
    }

    Tag read_tag(const TagForm &form) {
        Tag tag;
        for (skip_spaces(); !take("}}"); skip_spaces()) {
            const char *name = take_word();
            skip_spaces();
            if (*name == '\0') {
                tag.arguments.push_back(read_string(form));
                continue;
            }
            if (!take("="))
                fail(form, "Arguments need double quotes, and a tag ends with }}.");
            if (std::ranges::none_of(form.options, [&](const char *known) { return same_name(known, name); }))
                fail(form, psprintf("It has no option \"%s\".", name));
            if (tag.option(name) != nullptr)
                fail(form, psprintf("Option \"%s\" is given twice.", name));
            skip_spaces();
            tag.options.emplace_back(name, read_string(form));
        }
        if (tag.arguments.size() != form.arguments)
            fail(form, psprintf("Besides options, its number of arguments must be %zu.", form.arguments));
        return tag;
    }

    const char *read_string(const TagForm &form) {
        if (!take("\""))
            fail(form, "Arguments need double quotes, and a tag ends with }}.");
        StringInfo value = makeStringInfo();
        while (!take("\"")) {
            if (*at_ == '\0')
                fail(form, "An argument has no closing quote.");
            appendStringInfoChar(value, take("\\\"") ? '"' : *at_++);
        }
        return value->data;
    }

    int point_at_tag() const {
        internalerrquery(text_);
        return internalerrposition(pg_mbstrlen_with_len(text_, static_cast<int>(tag_start_ - text_)) + 1);
    }

    [[noreturn]] void fail(const TagForm &form, const char *detail) const {
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("invalid template tag \"%s\"", form.name),
                errdetail("%s", detail),
                errhint("Write {{%s%s}}. For text that only looks like a tag, write \\{{.", form.name,
                        form.example),
                point_at_tag());
        pg_unreachable();
    }

    const char *value_of(const char *name) const {
        const char *value = property(name);
        if (*value != '\0' || strcmp(name, "namespace") == 0)
            return value;
        if (unset_ == Unset::fails)
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("property \"%s\" is not set", name),
                    errhint("The database's owner can call feature_ext.set_property(%s => '...').", name),
                    point_at_tag());
        return name;
    }

    const char *field_name(const TagForm &form, std::string_view written) const {
        if (written.empty() || !std::ranges::all_of(written, is_name_character))
            fail(form, "The name of a field may hold only letters, digits and underscores.");
        return pnstrdup(written.data(), written.size());
    }

    Vector<const char *> field_names(const TagForm &form, const char *list) const {
        List *parts = NIL;
        // This splits at commas and trims, but keeps the case.
        if (list != nullptr && !SplitGUCList(pstrdup(list), ',', &parts))
            fail(form, "Fields must be separated by single commas.");
        Vector<const char *> names;
        for (int at = 0; at < list_length(parts); at++)
            names.push_back(field_name(form, static_cast<const char *>(list_nth(parts, at))));
        return names;
    }

    // The field's name in SQL. It is quoted with backticks, because double quotes make a string in some
    // dialects.
    static const char *as_sql(const char *field) {
        const char *folded = downcase_identifier(field, static_cast<int>(strlen(field)), false, false);
        return quote_identifier(folded) == folded ? field : psprintf("`%s`", field);
    }

    void write(const char *text) { appendStringInfoString(output_, text); }

    void write_variable(const TagForm &form, const Tag & /*tag*/) { write(value_of(form.name)); }

    void write_milliseconds(const TagForm & /*form*/, const Tag &tag) {
        const auto [total, fault] = read_duration(tag.arguments[0]);
        if (!total || fault != nullptr)
            ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
                    errmsg("invalid duration \"%s\"", tag.arguments[0]), errdetail_internal("%s", fault),
                    errhint("Give numbers with units, such as \"1h 30m\", \"1.5 h\" or \"7 days\"."),
                    point_at_tag());
        // Two minus signs would begin a comment.
        if (*total < 0 && output_->len > 0 && output_->data[output_->len - 1] == '-')
            write(" ");
        write(*total == std::trunc(*total) ? psprintf("%.0f", *total) : float8out_internal(*total));
    }

    void write_event_table(const TagForm & /*form*/, const Tag &tag) {
        const char *client = value_of("clientId");
        const char *prefix = value_of("namespace");
        appendStringInfo(output_, "qubit-client-%s:%s.event_%s%s", client, value_of("trackingId"), prefix,
                         *prefix != '\0' ? "_" : "");
        for (const char character : std::string_view(tag.arguments[0])) {
            if (character == '%')
                write(value_of("vertical"));
            else
                appendStringInfoChar(output_, character);
        }
    }

    void write_concatenation(const TagForm &form, const Tag &tag) {
        const char *order = tag.option("orderBy");
        // Spark's array_agg drops NULLs, and the fields of a row would no longer line up.
        write(dialect_ == dialect::Dialect::adobe ? "pg_catalog." : "");
        appendStringInfo(output_, "array_agg((%s)::text%s%s) AS %s", tag.arguments[0],
                         order != nullptr ? " ORDER BY " : "", order != nullptr ? order : "",
                         as_sql(field_name(form, tag.arguments[1])));
    }

    void write_json_group(const TagForm &form, const Tag &tag) {
        const Vector<const char *> fields = field_names(form, tag.option("rowFields"));
        if (fields.empty())
            fail(form, "Option \"rowFields\" must name at least one field.");
        write("SELECT ");
        for (const char *field : field_names(form, tag.option("groupFields")))
            appendStringInfo(output_, "%s::text AS %s, ", as_sql(field), as_sql(field));
        const char *arguments = sql_list(
            fields, [](const char *field) { return psprintf("'%s', %s::text[]", field, as_sql(field)); });
        const char *key = tag.option("rowsKey");
        appendStringInfo(output_, "feature_ext.rows_as_json(%s) AS %s FROM ", arguments,
                         as_sql(field_name(form, key != nullptr ? key : "rows")));
    }

    const char *text_;
    const char *at_;
    const char *tag_start_ = nullptr;
    dialect::Dialect dialect_;
    Unset unset_;
    StringInfo output_ = makeStringInfo();
};

const std::array<TagForm, 8> Expander::forms{{
    {property_names[0].data(), &Expander::write_variable},
    {property_names[1].data(), &Expander::write_variable},
    {property_names[2].data(), &Expander::write_variable},
    {property_names[3].data(), &Expander::write_variable},
    {"ms", &Expander::write_milliseconds, 1, {}, R"( "5m 30s")"},
    {"eventTable", &Expander::write_event_table, 1, {}, R"( "%View")"},
    {"concatForGroup", &Expander::write_concatenation, 2, {"orderBy"}, R"( "value" "alias" orderBy="key")"},
    {"groupAsJson",
     &Expander::write_json_group,
     0,
     {"groupFields", "rowFields", "rowsKey"},
     R"( groupFields="a,b" rowFields="x,y" rowsKey="rows")"},
}};

// A key of the objects that rows_as_json writes, and its value in each row.
struct JsonColumn {
    const char *key;
    Datum *values = nullptr;
    bool *nulls = nullptr;
    int count = 0;
};

// Arguments alternate between a key and its values.
Vector<JsonColumn> read_columns(FunctionCallInfo fcinfo) {
    Vector<JsonColumn> columns;
    for (int at = 0; at < PG_NARGS(); at += 2) {
        const Oid key_type = get_fn_expr_argtype(fcinfo->flinfo, at);
        if ((key_type != TEXTOID && key_type != UNKNOWNOID) || PG_ARGISNULL(at) || at + 1 == PG_NARGS() ||
            get_fn_expr_argtype(fcinfo->flinfo, at + 1) != TEXTARRAYOID)
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("rows_as_json takes pairs of a key and an array of text"));
        JsonColumn &column = columns.emplace_back(JsonColumn{
            key_type == TEXTOID ? TextDatumGetCString(PG_GETARG_DATUM(at)) : PG_GETARG_CSTRING(at)});
        if (!PG_ARGISNULL(at + 1))
            deconstruct_array(PG_GETARG_ARRAYTYPE_P(at + 1), TEXTOID, -1, false, TYPALIGN_INT, &column.values,
                              &column.nulls, &column.count);
    }
    return columns;
}

void write_object(StringInfo json, const Vector<JsonColumn> &columns, int row) {
    for (char before = '{'; const JsonColumn &column : columns) {
        appendStringInfoChar(json, std::exchange(before, ','));
        escape_json(json, column.key);
        appendStringInfoChar(json, ':');
        if (row >= column.count || column.nulls[row])
            appendStringInfoString(json, "null");
        else
            escape_json(json, TextDatumGetCString(column.values[row]));
    }
    appendStringInfoChar(json, '}');
}

} // namespace

const char *expand_tags(const char *text, dialect::Dialect dialect, Unset unset) {
    return strstr(text, "{{") == nullptr ? text : Expander(text, dialect, unset).expand();
}

} // namespace feature_ext::templates

SQL_FUNCTION(feature_ext_render_template) {
    using namespace feature_ext;
    PG_RETURN_TEXT_P(cstring_to_text(
        templates::expand_tags(TextDatumGetCString(PG_GETARG_DATUM(0)), dialect::dialect_for_stored_text())));
}

// The function that the tag groupAsJson calls.
SQL_FUNCTION(feature_ext_rows_as_json) {
    using namespace feature_ext::templates;
    const auto columns = read_columns(fcinfo);
    const int rows = std::ranges::max(columns, {}, &JsonColumn::count).count;
    StringInfo json = makeStringInfo();
    appendStringInfoChar(json, '[');
    for (int row = 0; row < rows; row++) {
        CHECK_FOR_INTERRUPTS();
        if (row > 0)
            appendStringInfoChar(json, ',');
        write_object(json, columns, row);
    }
    appendStringInfoChar(json, ']');
    PG_RETURN_TEXT_P(cstring_to_text_with_len(json->data, json->len));
}
