// The tables of pipeline.cpp, for the code that runs each stage.
#pragma once

#include "dialect/calls/translations.h"
#include "dialect/rules.h"

namespace feature_ext::dialect {

class TypedCase;

struct Pipeline {
    std::span<const StatementRule> statement_rules;
    std::span<const TokenRule> unconditional_token_rules;
    std::span<const TokenRule> fallback_token_rules;
    std::span<const TokenRule> final_token_rules;
    std::span<const TreeRule> first_tree_rules;
    std::span<const TreeRule> second_tree_rules;
    std::span<const Translations> translation_tables;
    std::span<const CommandRule> command_rules;
};

extern const Pipeline pipeline;

// Turns an analysed SELECT, INSERT, UPDATE, DELETE or MERGE into plain SQL that has the dialect's meaning.
void finish_query(Statement &statement, Query *query, const TypedCase &typed_case);

} // namespace feature_ext::dialect
