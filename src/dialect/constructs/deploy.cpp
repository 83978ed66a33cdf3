// DEPLOY, SHOW DEPLOYMENTS and DROP DEPLOYMENT. A deployment is a feature service with a view of its own.

#include "dialect/actions.h"
#include "dialect/source.h"

extern "C" {
#include <parser/scansup.h>
#include <utils/builtins.h>
}

namespace feature_ext::dialect {
namespace {

class DeploymentTranslator {
public:
    explicit DeploymentTranslator(const StatementText &source)
        : source_(source), lexer_(source.typed_tokens()), token_(lexer_.next()) {}

    const char *statement() {
        if (take({"deploy"}))
            return deploy();
        if (take({"show", "deployments"}))
            return last("SELECT name, version, features, sql FROM feature_ext.deployments "
                        "WHERE pg_catalog.pg_table_is_visible(relation) ORDER BY name");
        if (take({"show", "deployment"}))
            return last(psprintf(
                "SELECT name, version, features, sql FROM feature_ext.find_service(%s) AS found (relation) "
                "LEFT JOIN feature_ext.deployments USING (relation)",
                name()));
        if (!take({"drop", "deployment"}))
            fail("Write DROP DEPLOYMENT name.");
        const bool may_be_absent = take({"if", "exists"});
        return last(
            psprintf("CALL feature_ext.drop_deployment(%s, %s)", name(), may_be_absent ? "true" : "false"));
    }

private:
    const char *deploy() {
        const bool may_exist = take({"if", "not", "exists"});
        const char *service = name();
        if (take({"options", "("}))
            skip_options();
        if (!token_.is_any({"select", "with", "("}))
            fail("Write DEPLOY name [OPTIONS (...)] SELECT ....");
        std::string_view query = source_.typed().substr(lexer_.offset_of(token_));
        const char *end = query.data();
        for (; token_.kind != TokenKind::end && !token_.is(";"); token_ = lexer_.next())
            end = token_.text.data() + token_.text.size();
        return last(psprintf("CALL feature_ext.deploy(%s, %s, '%s', %s)", service,
                             quote_literal_cstr(pnstrdup(query.data(), end - query.data())),
                             switches_of(source_.reading().dialect).name, may_exist ? "true" : "false"));
    }

    // DEPLOY's options tune OpenMLDB's indexes and expiry, and change no answer.
    void skip_options() {
        do {
            if (!token_.is_any({"range_bias", "rows_bias", "skip_index_check", "sync", "long_windows"}))
                fail("The options are RANGE_BIAS, ROWS_BIAS, SKIP_INDEX_CHECK, SYNC and LONG_WINDOWS.");
            token_ = lexer_.next();
            if (!take({"="}) || token_.kind == TokenKind::end || token_.kind == TokenKind::punctuation)
                fail("Write OPTIONS (name = value, ...).");
            token_ = lexer_.next();
        } while (take({","}));
        if (!take({")"}))
            fail("Write OPTIONS (name = value, ...).");
    }

    // Reads a deployment's name, and returns it as a string constant.
    const char *name() {
        const char *first = identifier();
        const char *second = take({"."}) ? identifier() : nullptr;
        return quote_literal_cstr(second != nullptr ? quote_qualified_identifier(first, second)
                                                    : quote_identifier(first));
    }

    const char *identifier() {
        const char *typed = token_.is("select") ? nullptr : source_.typed_name(token_);
        if (token_.kind == TokenKind::backtick_name && token_.text.size() > 2)
            typed = unquote(token_.text);
        if (typed == nullptr)
            fail("A deployment needs a name.");
        const bool keeps_case = std::exchange(token_, lexer_.next()).kind == TokenKind::quoted_name;
        return keeps_case ? typed
                          : downcase_truncate_identifier(typed, static_cast<int>(strlen(typed)), false);
    }

    bool take(std::initializer_list<std::string_view> words) {
        Lexer ahead = lexer_;
        Token token = token_;
        for (const std::string_view word : words) {
            if (!std::exchange(token, ahead.next()).is(word))
                return false;
        }
        lexer_ = ahead;
        token_ = token;
        return true;
    }

    const char *last(const char *translation) {
        take({";"});
        if (token_.kind != TokenKind::end)
            fail("It must be a statement of its own.");
        return translation;
    }

    [[noreturn]] void fail(const char *hint) const {
        const size_t offset =
            token_.kind == TokenKind::end ? source_.typed().size() : lexer_.offset_of(token_);
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                token_.kind == TokenKind::end
                    ? errmsg("syntax error at end of input")
                    : errmsg("syntax error at or near \"%.*s\"", static_cast<int>(token_.text.size()),
                             token_.text.data()),
                errhint("%s", hint), errposition(source_.typed_position(offset)));
        pg_unreachable();
    }

    const StatementText &source_;
    Lexer lexer_;
    Token token_;
};

} // namespace

bool is_deployment_statement(std::string_view text) {
    Lexer lexer(text);
    const Token first = lexer.next();
    return starts_deployment_statement(first, lexer.next());
}

const char *translate_deployment(const StatementText &source) {
    return DeploymentTranslator(source).statement();
}

} // namespace feature_ext::dialect
