// The statement that carries dialect text past PostgreSQL's parser to the analysis hook:
//
//     SELECT $q$text$q$ AS "feature_ext.query adobe s 120"
//
// It needs no catalog object. Its label holds all that the text's meaning depends on, so a prepared
// statement is read the same way whenever it is planned again. Free of postgres.h.
#pragma once

#include "dialect/dialects.h"
#include "dialect/lexer.h"
#include "kernels/host.h"

#include <optional>
#include <string_view>

namespace feature_ext::dialect {

// How to read a piece of text.
struct ReadOptions {
    Dialect dialect = Dialect::on;
    bool standard_conforming_strings = true;
    // How many characters precede the text in the client's message, which error positions include. If it is
    // negative the text is no part of the message, and errors show it as an internal query.
    int characters_before = 0;

    bool operator==(const ReadOptions &) const = default;

    LexerOptions lexer_options() const {
        return {standard_conforming_strings, true, switches_of(dialect).zetasql_comments};
    }
};

// Whether a statement's leading keywords are those of one that the dialect may change. Others must not be
// wrapped: a wrapper takes a snapshot, and cannot run in a failed transaction.
bool may_need_dialect(std::string_view statement);

// Whether PostgreSQL has a setting of this name. Until the library is set up, every name is taken for one.
inline bool (*is_setting)(std::string_view name) = [](std::string_view) { return true; };

// DEPLOY, SHOW DEPLOYMENTS and DROP DEPLOYMENT.
bool starts_deployment_statement(const Token &first, const Token &second);

// Appends the wrapper of one statement, with no semicolon. Safe for any bytes in any client encoding.
void append_wrapper(kernels::Vector<char> &output, std::string_view statement, const ReadOptions &reading);

// A wrapper's column label. It ends with a zero byte, and fits in NAMEDATALEN.
using WrapperLabel = std::array<char, 48>;
WrapperLabel wrapper_label(const ReadOptions &reading);

// What a wrapper's label says, or nothing if the label is some other column's.
std::optional<ReadOptions> read_wrapper_label(std::string_view label);

} // namespace feature_ext::dialect
