#include "templates/parameters.h"

#include "dialect/constructs/strings.h"
#include "pg/sql_text.h"
#include "templates/properties.h"

extern "C" {
#include <lib/stringinfo.h>
#include <parser/scansup.h>
#include <utils/builtins.h>
#include <utils/guc.h>
#include <utils/numeric.h>
#include <utils/varlena.h>
}

namespace feature_ext::templates {
namespace {

using dialect::Lexer;
using dialect::Token;
using dialect::TokenKind;
using dialect::Tokens;

constexpr size_t nowhere = std::string_view::npos;

// The name of the parameter that the text starts with, or an empty view. $$ and $1 are not parameters.
std::string_view parameter_at(std::string_view text) {
    if (text.size() < 2 || text[0] != '$' || (text[1] >= '0' && text[1] <= '9'))
        return {};
    return {text.begin() + 1, std::find_if_not(text.begin() + 1, text.end(), is_name_character)};
}

bool reads_as_number(std::string_view text) {
    text.remove_prefix(text.starts_with('-') ? 1 : 0);
    const Token token = Lexer(text).next();
    return token.kind == TokenKind::number && token.text.size() == text.size();
}

struct Value {
    jbvType type;
    const char *text; // nullptr for null
    ParameterKind kind = ParameterKind::constant;
};

std::optional<Value> bound_in(const JsonbValue &value) {
    JsonbContainer *object = value.val.binary.data;
    if (!JsonContainerIsObject(object) || JsonContainerSize(object) != 1)
        return std::nullopt;
    for (const auto &[key, kind] :
         {std::pair{"last_run", ParameterKind::last_run}, {"this_run", ParameterKind::this_run}}) {
        const JsonbValue *table =
            getKeyJsonValueFromContainer(object, key, static_cast<int>(strlen(key)), nullptr);
        if (table != nullptr && table->type == jbvString)
            return Value{jbvString, pnstrdup(table->val.string.val, table->val.string.len), kind};
    }
    return std::nullopt;
}

const UsedParameter &note_use(UsedParameters &used, std::string_view name, const Value &value) {
    if (const auto known = std::ranges::find(used, name, &UsedParameter::name); known != used.end())
        return *known;
    const MemoryScope scope(used.memory);
    return used.emplace_back(UsedParameter{pnstrdup(name.data(), name.size()), value.kind,
                                           value.text != nullptr ? pstrdup(value.text) : nullptr});
}

std::optional<Value> value_in(Jsonb *object, std::string_view name) {
    JsonbValue found;
    if (object == nullptr || getKeyJsonValueFromContainer(&object->root, name.data(),
                                                          static_cast<int>(name.size()), &found) == nullptr)
        return std::nullopt;
    switch (found.type) {
    case jbvString:
        return Value{jbvString, pnstrdup(found.val.string.val, found.val.string.len)};
    case jbvNumeric:
        return Value{jbvNumeric,
                     DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(found.val.numeric)))};
    case jbvBool:
        return Value{jbvBool, found.val.boolean ? "true" : "false"};
    case jbvBinary:
        return bound_in(found);
    default:
        return Value{jbvNull, nullptr};
    }
}

// How to escape a value so that it cannot end the token that it is put in.
struct Quoting {
    char quote = '\0';        // is doubled. Without one, a value may have only the characters of a name.
    bool has_escapes = false; // a backslash is doubled too
};

class Substitution {
public:
    Substitution(const Parameters &parameters, const dialect::StatementText &source, const Tokens &tokens,
                 int at)
        : parameters_(parameters), source_(source), tokens_(tokens), at_(at), text_(tokens[at].text) {
        initStringInfo(&output_);
    }

    const char *replacement() {
        switch (tokens_[at_].kind) {
        case TokenKind::named_parameter:
            return stands_for_name() ? name() : constant();
        case TokenKind::word:
            return name();
        case TokenKind::backtick_name:
            return fill(text_, {}) ? output_.data : nullptr;
        case TokenKind::quoted_name:
            return fill(text_, {text_.front() == '"' ? '"' : '\0'}) ? output_.data : nullptr;
        case TokenKind::string:
            return string();
        default:
            return nullptr;
        }
    }

private:
    int position(std::string_view name) const {
        return errposition(source_.typed_position(name.data() - 1 - source_.typed().data()));
    }

    Value value_of(std::string_view name) const {
        std::optional<Value> value = value_in(parameters_.given, name);
        if (!value)
            value = value_in(parameters_.defaults, name);
        if (!value && parameters_.may_be_missing)
            value = Value{jbvString, "1"};
        if (!value) {
            const char *shown = pnstrdup(name.data(), name.size());
            ereport(
                ERROR, errcode(ERRCODE_UNDEFINED_PARAMETER), errmsg("parameter $%s has no value", shown),
                errhint("Pass parameters => '{\"%s\": ...}', or give the template a default. If it is not "
                        "meant as a parameter, write the string in dollar quotes.",
                        shown),
                position(name));
        }
        const char *snapshot =
            parameters_.used != nullptr ? note_use(*parameters_.used, name, *value).snapshot : "1";
        return value->kind == ParameterKind::constant ? *value : Value{jbvString, snapshot};
    }

    void append_value(std::string_view name, Quoting quoting) {
        const Value value = value_of(name);
        if (value.text == nullptr)
            ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                    errmsg("parameter $%s is null, but is used in a string or a name",
                           pnstrdup(name.data(), name.size())),
                    errhint("Only a parameter that stands alone, without quotes, can be null."),
                    position(name));
        if (quoting.quote == '\0' && !std::ranges::all_of(std::string_view(value.text), is_name_character))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("parameter $%s may hold only letters, digits and underscores here",
                           pnstrdup(name.data(), name.size())),
                    errdetail("Its value is \"%s\".", value.text),
                    errhint("Give a table's schema in a parameter of its own, as in $schema.$table."),
                    position(name));
        append_escaped(value.text, quoting);
    }

    void append_escaped(std::string_view value, Quoting quoting) {
        for (const char byte : value) {
            if (byte == quoting.quote || (byte == '\\' && quoting.has_escapes))
                appendStringInfoChar(&output_, byte);
            appendStringInfoChar(&output_, byte);
        }
    }

    void append(std::string_view text) {
        appendBinaryStringInfo(&output_, text.data(), static_cast<int>(text.size()));
    }

    // Appends the text with values in place of its parameters, and returns whether it has any.
    bool fill(std::string_view text, Quoting quoting) {
        bool has_parameter = false;
        while (!text.empty()) {
            const std::string_view name = parameter_at(text);
            const bool is_pair = text.starts_with("$$") || (quoting.has_escapes && text.starts_with('\\'));
            if (name.empty())
                append(text.substr(0, is_pair ? 2 : 1));
            else
                append_value(name, quoting);
            has_parameter = has_parameter || !name.empty();
            text.remove_prefix(std::min(text.size(), is_pair ? 2 : name.size() + 1));
        }
        return has_parameter;
    }

    const char *string() {
        const size_t prefix = text_.find('\'');
        const bool is_plain = prefix == 0 || text_[0] == 'e' || text_[0] == 'E';
        const bool may_gain_prefix = prefix == 0 && refuses_backslashes() && text_.find('\\') == nowhere &&
                                     !dialect::is_raw_prefix(tokens_, at_ - 1);
        const Quoting quoting{
            is_plain ? '\'' : '\0',
            is_plain && (prefix > 0 || may_gain_prefix || !source_.reading().standard_conforming_strings)};
        bool has_parameter = false;
        for (size_t copied = 0, opening = prefix; opening != nowhere;
             opening = dialect::next_part_of_string(text_, copied)) {
            append(text_.substr(copied, opening - copied));
            for (copied = opening + 1; text_[copied] != '\'';)
                copied += quoting.has_escapes && text_[copied] == '\\' ? 2 : 1;
            has_parameter = fill(text_.substr(opening, ++copied - opening), quoting) || has_parameter;
        }
        if (may_gain_prefix && strchr(output_.data, '\\') != nullptr)
            return psprintf(" E%s", output_.data);
        return has_parameter ? output_.data : nullptr;
    }

    // Whether the dialect may refuse or reinterpret a backslash in an ordinary string. A value that has one
    // then goes into E'...'.
    bool refuses_backslashes() const { return tokens_.switches().escaped_patterns; }

    bool stands_for_name() const {
        const bool is_indexed = tokens_[at_ - 1].is("on") && tokens_[at_ + 1].is_any({"(", "using"});
        return tokens_.starts_table_name(at_) || is_indexed ||
               tokens_[at_ - 1].is_any({".", "as", "schema", "index"}) || tokens_[at_ + 1].is(".") ||
               tokens_[0].is_any({"drop", "truncate", "analyze", "lock", "grant", "revoke"});
    }

    // The token as a quoted name, so that it cannot be a keyword. Some dialects read "x" as a string, but
    // none reads U&"x" as one.
    const char *name() {
        if (!fill(text_, {}))
            return nullptr;
        return psprintf(" %s\"%s\" ", tokens_.switches().double_quoted_strings ? "U&" : "",
                        downcase_identifier(output_.data, output_.len, false, false));
    }

    // Whether the parameter must become a number. Clients pass numbers as strings, and an untyped string
    // takes the type of the other operand, which is wrong for day - $n.
    bool needs_number() const {
        const auto is_arithmetic = [&](int at) { return tokens_[at].is_any({"+", "-", "*", "/", "%", "^"}); };
        return is_arithmetic(at_ - 1) || is_arithmetic(at_ + 1) ||
               (tokens_[at_ - 1].is("interval") && tokens_.is_name(at_ + 1));
    }

    const char *constant() {
        const Value value = value_of(text_.substr(1));
        if (value.type == jbvNull)
            return " NULL ";
        if (value.type != jbvString || (needs_number() && reads_as_number(value.text))) {
            // Brackets keep -1::text whole, but are not allowed everywhere that a number is.
            const bool binds_tighter = value.text[0] == '-' && tokens_[at_ + 1].is("::");
            return psprintf(binds_tighter ? " (%s) " : " %s ", value.text);
        }
        const bool has_prefix = refuses_backslashes() && strchr(value.text, '\\') != nullptr;
        append(has_prefix ? " E'" : " '");
        append_escaped(value.text, {'\'', has_prefix || !source_.reading().standard_conforming_strings});
        append("' ");
        return output_.data;
    }

    const Parameters &parameters_;
    const dialect::StatementText &source_;
    const Tokens &tokens_;
    int at_;
    std::string_view text_;
    StringInfoData output_;
};

// Whether two names differ only in letter case, or by one edit for each three characters, and at most two.
bool looks_like(const char *given, const char *name) {
    constexpr int most_edits = 2;
    const int given_length = static_cast<int>(strlen(given));
    const int length = static_cast<int>(strlen(name));
    const int limit = std::min(most_edits, length / 3);
    return varstr_levenshtein_less_equal(downcase_identifier(given, given_length, false, false), given_length,
                                         downcase_identifier(name, length, false, false), length, 1, 1, 1,
                                         limit, true) <= limit;
}

void report_unused(const char *name, Jsonb *values, const UsedParameters &used, dialect::Dialect dialect) {
    const auto meant = std::ranges::find_if(used, [&](const UsedParameter &parameter) {
        return !value_in(values, parameter.name) && looks_like(name, parameter.name);
    });
    const auto written = [](const UsedParameter &parameter) { return psprintf("$%s", parameter.name); };
    const bool is_misspelt = meant != used.end();
    ereport(dialect == dialect::Dialect::adobe && !is_misspelt ? WARNING : ERROR,
            errcode(ERRCODE_UNDEFINED_PARAMETER), errmsg("parameter $%s is given, but is not used", name),
            used.empty() ? errdetail("The SQL has no parameters.")
                         : errdetail("The SQL has these parameters: %s.", sql_list(used, written)),
            is_misspelt ? errhint("Perhaps you meant \"%s\".", meant->name)
                        : errhint("Leave it out of \"parameters\"."));
}

} // namespace

void check_parameter_values(Jsonb *values, RunBounds bounds) {
    if (!JB_ROOT_IS_OBJECT(values))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("parameters must be a JSON object"),
                errhint("For $day, write '{\"day\": \"2024-05-01\"}'."));
    JsonbIterator *iterator = JsonbIteratorInit(&values->root);
    JsonbValue key{};
    JsonbValue item;
    for (JsonbIteratorToken kind; (kind = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE;) {
        if (kind == WJB_KEY)
            key = item;
        if (kind != WJB_VALUE || item.type != jbvBinary)
            continue;
        const char *name = pnstrdup(key.val.string.val, key.val.string.len);
        if (!bound_in(item))
            ereport(
                ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("parameter $%s must be a string, a number, a boolean or null", name),
                JsonContainerIsObject(item.val.binary.data)
                    ? errhint("The only objects allowed are {\"last_run\": \"table\"} and {\"this_run\": "
                              "\"table\"}.")
                    : errhint("Pass a list as a string such as \"{a,b}\", and compare with = ANY ($name)."));
        if (bounds == RunBounds::refused)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("parameter $%s can stand for a run's snapshot only in a run of a template", name),
                    errhint("Save the text with feature_ext.create_template, or give a snapshot's id."));
    }
}

void refuse_unused_parameters(Jsonb *values, const UsedParameters &used, dialect::Dialect dialect) {
    JsonbIterator *iterator = JsonbIteratorInit(&values->root);
    JsonbValue key;
    for (JsonbIteratorToken kind; (kind = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE;) {
        CHECK_FOR_INTERRUPTS();
        if (kind != WJB_KEY)
            continue;
        const std::string_view name(key.val.string.val, key.val.string.len);
        if (std::ranges::find(used, name, &UsedParameter::name) == used.end())
            report_unused(pnstrdup(name.data(), name.size()), values, used, dialect);
    }
}

Jsonb *unless_restoring(Jsonb *values) {
    return check_function_bodies ? values : nullptr;
}

bool mentions_parameter(const Token &token, std::string_view name) {
    for (size_t at = token.text.find('$'); at != nowhere; at = token.text.find('$', at + 1)) {
        if (parameter_at(token.text.substr(at)) == name)
            return true;
    }
    return false;
}

const char *Parameters::replacement(const dialect::StatementText &source, const Tokens &tokens,
                                    int at) const {
    return tokens[at].text.find('$') == nowhere ? nullptr
                                                : Substitution(*this, source, tokens, at).replacement();
}

void check_replacements(const dialect::StatementText &source, std::span<const size_t> edit_numbers) {
    const std::string_view parsed = source.parsed();
    for (const bool foreign_tokens : {false, true}) {
        Lexer lexer(parsed, {source.reading().standard_conforming_strings, foreign_tokens});
        Token token = lexer.next();
        for (const size_t number : edit_numbers) {
            const dialect::Edit &edit = source.edits()[number];
            std::string_view text = parsed.substr(edit.parsed_begin, edit.parsed_end - edit.parsed_begin);
            text = text.substr(0, text.find_last_not_of(' ') + 1).substr(text.find_first_not_of(' '));
            if (!text.ends_with('\'') && !text.ends_with('"'))
                continue;
            while (token.text.begin() < text.begin())
                token = lexer.next();
            if (token.text.data() != text.data() || token.text.size() != text.size())
                ereport(
                    ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                    errmsg("the quotes around a parameter are ambiguous"),
                    errhint("Look for a stray backtick, a quote inside backticks, or a string next to the "
                            "parameter."),
                    errposition(source.typed_position(edit.begin)));
        }
    }
}

} // namespace feature_ext::templates
