// Every rule of the dialect, in the order in which a statement meets them. Within a table, rules run from top
// to bottom. rules.h describes the kinds of rule, and actions.h says which file has each function.
#include "dialect/pipeline.h"

#include "dialect/actions.h"
#include "dialect/bigquery_comparisons.h"
#include "dialect/blocks.h"
#include "dialect/calls/decimals.h"
#include "dialect/constructs/structs.h"
#include "dialect/declarations.h"
#include "dialect/letter_case.h"
#include "dialect/names/map_order.h"
#include "dialect/names/typed_case.h"
#include "dialect/nested_values.h"
#include "dialect/text_order.h"

namespace feature_ext::dialect {

// Stage 1: the text, in parse.cpp.

// If one of these recognises the statement, it replaces the whole text and no TokenRule runs.
constexpr auto statement_rules = std::to_array<StatementRule>({
    {"DEPLOY", is_deployment_statement, translate_deployment},
    {"block", starts_block, templates::translate_block},
});

// These run on every statement, before PostgreSQL's parser has seen it. Each rule goes through all the tokens
// before the next starts, and the first rule that replaces a token keeps it.
constexpr auto unconditional_token_rules = std::to_array<TokenRule>({
    {"notnull", keyword_value_construct, take_as_alias, &Switches::names_ignore_case},
    {"isnull", keyword_value_construct, take_as_alias, &Switches::names_ignore_case},
    {"current_timestamp", keyword_value_construct, prefer_alias, &Switches::names_ignore_case},
    {"current_time", keyword_value_construct, prefer_alias, &Switches::names_ignore_case},
    {"current_date", keyword_value_construct, prefer_alias, &Switches::names_ignore_case},
    {"localtimestamp", keyword_value_construct, prefer_column, &Switches::names_ignore_case},
    {"localtime", keyword_value_construct, prefer_column, &Switches::names_ignore_case},
    {"current_schema", keyword_value_construct, prefer_column, &Switches::names_ignore_case},
    {"current_catalog", keyword_value_construct, prefer_column, &Switches::names_ignore_case},
    {"current_role", keyword_value_construct, prefer_column, &Switches::names_ignore_case},
    {"system_user", keyword_value_construct, prefer_column, &Switches::names_ignore_case},
    {"session_user", keyword_value_construct, prefer_column, &Switches::names_ignore_case},
    {"current_user", keyword_value_construct, prefer_column, &Switches::names_ignore_case},
    {"user", keyword_value_construct, prefer_column, &Switches::names_ignore_case},
    // The options must be gone before spell_array_literal takes a value in them for an array.
    {"options", "OPTIONS", drop_table_options},
    // PostgreSQL would take ANTI and SEMI for aliases.
    {"anti", "ANTI JOIN", mark_semi_or_anti_join},
    {"semi", "SEMI JOIN", mark_semi_or_anti_join},
    {"create", "table's options", remove_storage_clauses, &Switches::bigquery_syntax},
    {"split", "regular expression", unescape_patterns, &Switches::escaped_patterns},
    {"regexp", "regular expression", unescape_patterns, &Switches::escaped_patterns},
    {"rlike", "regular expression", unescape_patterns, &Switches::escaped_patterns},
    {"regexp_substr", "regular expression", unescape_patterns, &Switches::escaped_patterns},
    {"regexp_instr", "regular expression", unescape_patterns, &Switches::escaped_patterns},
    {"regexp_count", "regular expression", unescape_patterns, &Switches::escaped_patterns},
    {"regexp_replace", "regular expression", unescape_patterns, &Switches::escaped_patterns},
    {"regexp_like", "regular expression", unescape_patterns, &Switches::escaped_patterns},
    {"regexp_extract_all", "regular expression", unescape_patterns, &Switches::escaped_patterns},
    {"regexp_extract", "regular expression", unescape_patterns, &Switches::escaped_patterns},
    {"regexp_contains", "regular expression", unescape_patterns, &Switches::escaped_patterns},
    {"r", "raw string", replace_raw_string},
    // `a` + 1 is valid PostgreSQL, but for the lack of such operators.
    {TokenKind::backtick_name, backticks_construct, replace_backticks},
    {"qualify", qualify_construct, mark_qualify_before_bracket, &Switches::names_ignore_case},
    // PostgreSQL would take ASOF and LAST for aliases.
    {"asof", "ASOF JOIN", mark_asof_join},
    {"last", "LAST JOIN", mark_last_join},
    {"->", lambda_construct, mark_lambda},
    {"json_query", "call", quote_json_function, &Switches::bigquery_values},
    {"json_value", "call", quote_json_function, &Switches::bigquery_values},
    {"join", "comma before JOIN", join_before_comma, &Switches::names_ignore_case},
    {"interval", interval_construct, replace_ambiguous_interval, &Switches::more_interval_units},
    {"interval", interval_construct, negate_whole_interval, &Switches::spark_syntax},
    {"spark", "SET", set_spark_option, &Switches::spark_syntax},
    {"auto_to_json", "SET", set_auto_to_json},
    {"drop_system_columns", "SET", set_system_columns},
    {TokenKind::quoted_name, "string in double quotes", replace_quoted_token,
     &Switches::double_quoted_strings},
    {"!=-", "operator !=", split_off_sign},
    // PostgreSQL parses ==, but as an operator of another precedence.
    {"==", "operator ==", replace_double_equals},
    {"set", set_construct, mark_set_variable, &Switches::bigquery_syntax},
    {"database", "CREATE DATABASE", mark_create_database, &Switches::databases_are_schemas},
    {"current_date", "CURRENT_DATE", take_date_in_utc, &Switches::bigquery_values},
    {"current_date", "CURRENT_DATE", take_date_in_utc, &Switches::spark_values},
    {"<=>", null_safe_construct, mark_null_safe, &Switches::spark_syntax},
    {"!", "operator !", replace_not_symbol},
    {TokenKind::quoted_name, "string in double quotes", refuse_escapes_in_double_quotes,
     &Switches::escaped_patterns},
});

// These run only if the parser has rejected the statement.
constexpr auto fallback_token_rules = std::to_array<TokenRule>({
    {"all", "GROUP BY ALL", mark_group_by_all},
    {"xor", "XOR", mark_xor},
    {"div", div_construct, mark_div},
    {"mod", "MOD", replace_mod},
    {"union", "WINDOW UNION", mark_window_union},
    {"over", "field of a window function", enclose_window_call},
    {".", "path", unnest_long_path, &Switches::bigquery_syntax},
    {"with", "WITH OFFSET", mark_with_offset},
    {TokenKind::suffixed_number, "number", cast_suffixed_number},
    {",", "comma before FROM", remove_trailing_comma},
    {"(", "SINCE or SLIDING frame", mark_timeline_frame},
    {"index", "INDEX", mark_table_index},
    {"replace", "* REPLACE", mark_star_replace},
    {"except", "* EXCEPT", mark_star_except},
    {"minus", "MINUS", replace_minus},
    {"merge", "MERGE", add_into_or_from},
    {"delete", "DELETE", add_into_or_from},
    {"insert", "INSERT", add_into_or_from},
    {"as", "SELECT AS STRUCT", mark_select_as},
    {"as", "SAFE_CAST", mark_safe_cast},
    {"replace", replace_table_construct, remove_or_replace},
    {"r", "raw string", replace_raw_argument},
    {"[", "table name in brackets", replace_bracketed_table_name},
    {"`", backticks_construct, refuse_lone_backtick_token},
    {"-", "table name", replace_dashed_table_name, &Switches::bigquery_syntax},
    {.trigger = "qualify", .construct = qualify_construct, .apply = mark_qualify, .starts_clause = true},
    {"pivot", "PIVOT", mark_pivot, &Switches::bigquery_syntax},
    {"(", "window frame", mark_openmldb_frame},
    {TokenKind::word, "cast", spell_type_call_as_cast},
    {"limit", "LIMIT in STRING_AGG", mark_string_agg_limit},
    {"having", "HAVING MAX", spell_having_max},
    {"extract", "EXTRACT", quote_extracted_field},
    {"interval", interval_construct, replace_interval},
    {"values", "VALUES", enclose_inline_table, &Switches::spark_syntax},
    {"nulls", "IGNORE NULLS", mark_ignore_nulls},
    {"@@", "SET", set_system_variable},
    {"lateral", "LATERAL VIEW", join_lateral_view},
    {.trigger = "emit", .construct = emit_construct, .apply = mark_emit, .starts_clause = true},
    {"function", function_construct, mark_temp_function},
    {"declare", declare_construct, mark_declare},
    {"use", "USE", mark_use},
    {"(", "call", spell_current_time_call},
    {"count_where", "count_where(*)", replace_count_where_star},
    {"ilike", "LIKE ANY", list_like_patterns},
    {"like", "LIKE ANY", list_like_patterns},
    {"regexp", rlike_construct, mark_rlike},
    {"rlike", rlike_construct, mark_rlike},
    {"&&", "operator &&", replace_and_symbol},
    {"in", "IN UNNEST", spell_in_unnest},
    {"limit", "LIMIT", slice_limited_array_agg},
    {"offset", "OFFSET", quote_offset_call},
    {")", "subscript or field", enclose_subscripted_call},
    {"[", "array", spell_array_literal},
    {"array", "array", quote_array_call},
    {"<", "type in angle brackets", mark_angle_type},
});

// These follow, and can tell which words the rules above have taken as keywords.
constexpr auto final_token_rules = std::to_array<TokenRule>({
    {TokenKind::word, "keyword as a name", make_keyword_a_name},
    {.trigger = "(", .construct = "subquery", .apply = add_subquery_alias, .is_foreign = false},
    {"struct", field_name_construct, mark_struct_aliases},
    // This marker must open inside the subquery that WINDOW UNION makes of a source.
    {"snapshot", "SNAPSHOT", mark_snapshot},
    {"join", "JOIN with no condition", mark_missing_join_condition},
    {"as", "list of column names", mark_generator_names},
});

// Stage 2: the raw parse tree, in analyse.cpp. Each table has a walk of its own, which visits children first.
// Order matters only among the rules for one type of node. Once a rule changes the node's type, as deferring
// does, the rest are skipped.

// These see the tree as it was parsed. The second walk visits the nodes that they build.
constexpr auto first_tree_rules = std::to_array<TreeRule>({
    {T_A_Const, refuse_escapes_in_constant, &Switches::escaped_patterns},

    {T_A_Expr, refuse_lone_backtick_operator},
    {T_A_Expr, reorder_operators, &Switches::names_ignore_case},
    {T_A_Expr, refuse_at_parameter, &Switches::bigquery_syntax},
    {T_A_Expr, order_tuple_between, &Switches::spark_syntax},
    {T_A_Expr, order_tuples, &Switches::spark_syntax},
    {T_A_Expr, compare_tuples, &Switches::spark_syntax},
    {T_A_Expr, lower_null_safe_or_rlike},

    {T_FuncCall, swap_trim_arguments, &Switches::spark_values},
    {T_FuncCall, claim_temp_function_call, &Switches::bigquery_syntax},
    {T_FuncCall, construct_angle_typed_value},
    {T_FuncCall, refuse_call_syntax},
    {T_FuncCall, refuse_typed_marker},

    {T_SubLink, select_as_one_value},
    {T_SubLink, flatten_selected_tuple, &Switches::bigquery_syntax},
    {T_RangeFunction, replace_unnest},
    {T_JoinExpr, lower_semi_or_anti_join},
    {T_JoinExpr, lower_pivot, &Switches::bigquery_syntax},
    {T_CommonTableExpr, sort_recursive_queries},

    {T_SelectStmt, respell_windows},
    {T_SelectStmt, expand_wildcards},
    {T_SelectStmt, replace_array_paths, &Switches::bigquery_syntax},
    {T_SelectStmt, type_union_constants, &Switches::spark_values},
    {T_SelectStmt, refuse_second_qualify},
    {T_SelectStmt, require_rows_for_rollup, &Switches::spark_values},

    {T_CreateStmt, mark_replaced_table},
    {T_CreateTableAsStmt, mark_replaced_table_as},
    {T_DeclareCursorStmt, arrange_declaration},
});

constexpr auto second_tree_rules = std::to_array<TreeRule>({
    {T_A_Const, make_exponent_double, &Switches::spark_values},
    {T_A_Const, make_any_fraction_double},
    {T_A_Const, read_bytes_or_triple_quotes, &Switches::names_ignore_case},

    {T_ColumnRef, read_quoted_reference, &Switches::double_quoted_strings},
    {T_ParamRef, templates::supply_variables},

    {T_TypeName, narrow_float, &Switches::float_is_real},
    {T_TypeName, add_zone_to_timestamp, &Switches::timestamp_has_zone},
    {T_TypeName, replace_type_synonym},
    {T_TypeName, narrow_float, &Switches::spark_values},
    {T_TypeName, limit_decimal, &Switches::spark_values},
    {T_TypeName, widen_integer, &Switches::bigquery_values},
    {T_TypeName, find_own_type},

    {T_TypeCast, defer_cast_operand},

    {T_A_Expr, defer_div},
    {T_A_Expr, replace_caret, &Switches::names_ignore_case},
    {T_A_Expr, defer_and_symbol},
    // Every named dialect has this switch.
    {T_A_Expr, defer_translated_operator, &Switches::fractional_division},
    {T_A_Expr, defer_nullif},

    {T_BoolExpr, replace_xor},
    {T_NullTest, keep_overlap_in_test},
    {T_BooleanTest, keep_overlap_in_test},
    {T_A_ArrayExpr, defer_struct_array},
    {T_A_Indirection, defer_path},

    {T_FuncCall, replace_type_call},
    {T_FuncCall, defer_struct},
    {T_FuncCall, defer_safe_cast},
    {T_FuncCall, defer_call_with_lambda},
    {T_FuncCall, lower_string_agg_limit},
    {T_FuncCall, lower_ignore_nulls},
    {T_FuncCall, claim_generator_call},
    {T_FuncCall, defer_temp_function_call, &Switches::bigquery_syntax},
    {T_FuncCall, lower_count_distinct},
    {T_FuncCall, defer_concat},
    {T_FuncCall, find_own_function},
    {T_FuncCall, defer_translated_call},
    {T_FuncCall, replace_aggregate_synonym},

    {T_CaseExpr, move_raised_errors},
    // This comes last, since other rules could not see the node afterwards.
    {T_CaseExpr, defer_case},
    {T_CoalesceExpr, defer_coalesce},
    {T_MinMaxExpr, propagate_nulls, &Switches::bigquery_values},
    {T_MinMaxExpr, defer_greatest_or_least, &Switches::spark_values},
    {T_SortBy, sort_nulls_as_smallest, &Switches::nulls_are_smallest},
    {T_WindowDef, defer_qualify_condition},
    {T_WindowDef, order_openmldb_frame},
    {T_List, lower_star_modifiers},
    {T_List, select_as_fields},
    {T_RangeVar, respell_read},
    {T_RangeVar, drop_project, &Switches::bigquery_syntax},
    {T_RangeFunction, journeys::list_freeform_columns},
    {T_RangeFunction, lower_snapshot},
    {T_RangeFunction, serving::list_training_columns},

    // Under `on` the join keeps PostgreSQL's meaning, and compares only the names that are the same.
    {T_JoinExpr, respell_natural, &Switches::names_ignore_case},
    {T_JoinExpr, respell_using},
    {T_JoinExpr, defer_last_join_condition},
    {T_JoinExpr, supply_join_condition},

    {T_SelectStmt, lower_window_union},
    {T_SelectStmt, refuse_misplaced_offsets},
    {T_SelectStmt, lower_timeline_frames},
    {T_SelectStmt, lower_nested_aggregates},
    {T_SelectStmt, spread_history_meta},
    {T_SelectStmt, hide_stamps_in_select},
    {T_SelectStmt, place_generator},
    {T_SelectStmt, lower_emit},
    {T_SelectStmt, find_own_views},
    {T_SelectStmt, cast_names_for_own_views},
    {T_SelectStmt, make_fractions_doubles, &Switches::bigquery_values},
    // This comes last, since it copies targets that the rules above may change.
    {T_SelectStmt, find_aliases},

    {T_InsertStmt, respell_insert},
    {T_InsertStmt, fit_inserted_structs},
    {T_InsertStmt, hide_stamps_in_insert},
    {T_InsertStmt, convert_inserted_times},
    {T_InsertStmt, restore_returned_names, &Switches::double_quoted_strings},

    {T_UpdateStmt, respell_update},
    {T_UpdateStmt, hide_stamps_in_returning},
    {T_UpdateStmt, restore_returned_names, &Switches::double_quoted_strings},

    {T_DeleteStmt, hide_stamps_in_returning},
    {T_DeleteStmt, restore_returned_names, &Switches::double_quoted_strings},

    {T_MergeStmt, respell_merge},
    {T_MergeStmt, hide_stamps_in_merge},
    {T_MergeStmt, restore_returned_names, &Switches::double_quoted_strings},

    {T_ColumnDef, convert_default_time, &Switches::integer_times_are_milliseconds},
    {T_ColumnDef, read_quoted_default, &Switches::double_quoted_strings},
    {T_CreateStmt, limit_created_numerics},
    {T_CreateTableAsStmt, drop_dataset_options},
    {T_AlterTableStmt, respell_alter},
    {T_AlterTableStmt, limit_altered_numerics},
    {T_CopyStmt, respell_copy},
    {T_IndexStmt, respell_index},
    {T_TruncateStmt, respell_truncate},
    {T_CommentStmt, respell_comment},
    {T_DropStmt, respell_drop},
    {T_AlterObjectSchemaStmt, respell_move},
    {T_RenameStmt, respell_rename},
    {T_DeclareCursorStmt, bind_declared_names},
    {T_CallStmt, find_own_procedure},
});

// Stage 3: PostgreSQL's analyser, which calls names/columns.cpp for each column and deferred expression.

// A deferred call, operator or cast takes the first row that fits. All the tables that belong to the
// statement's dialect are searched before those that belong to none.
constexpr auto translation_tables = std::to_array<Translations>({
    {&utc_conversions, Dialect::bigquery},
    {&utc_conversions, Dialect::adobe},
    {&spark_conversions, Dialect::adobe},
    {&spark_functions, Dialect::adobe},
    {&spark_shared_functions},
    {&openmldb_functions, Dialect::openmldb},
    {&openmldb_shared_functions},
    {&bigquery_times, Dialect::bigquery},
    {&bigquery_shared_times},
    {&bigquery_conversions, Dialect::bigquery},
    {&bigquery_functions, Dialect::bigquery},
    {&bigquery_shared_functions},
});

// Stage 4: the analysed query.

namespace {

// These see each SELECT in one piece, and add no query level.
constexpr auto early_query_rules = std::to_array<QueryAction *>({
    remove_group_by_all_placeholder,
    check_timeline_frames,
    check_emit,
});

// These may move part of a SELECT into a subquery.
constexpr auto main_query_rules = std::to_array<QueryAction *>({
    split_at_qualify,
    check_openmldb_frames,
    lower_last_joins,
    unwrap_spread_columns,
});

// These see the levels that the rules above have added.
constexpr auto late_query_rules = std::to_array<QueryAction *>({
    blank_unread_stamps,
    split_at_emit,
});

// Goes through the query levels, innermost first.
void apply_query_rules(Node *node, std::span<QueryAction *const> rules) {
    check_stack_depth();
    for_each_child(node, [rules](Node *child) { apply_query_rules(child, rules); });
    if (!IsA(node, Query))
        return;
    for (QueryAction *rule : rules)
        rule(castNode(Query, node));
}

} // namespace

void finish_query(Statement &statement, Query *query, const TypedCase &typed_case) {
    const Switches &switches = *statement.switches;
    if (&switches == &switches_of(Dialect::adobe))
        guard_ordered_map_values(query);
    if (switches.spark_syntax || switches.bigquery_syntax) {
        adapt_nested_values(statement, as_node(query));
        use_unicode_case(query);
    }
    if (statement.has_markers || !statement.source.edits().empty()) {
        apply_query_rules(as_node(query), early_query_rules);
        apply_query_rules(as_node(query), main_query_rules);
        apply_query_rules(as_node(query), late_query_rules);
    }
    if (switches.bigquery_values)
        compare_as_bigquery(statement, query);
    if (&switches != &switches_of(Dialect::off) && &switches != &switches_of(Dialect::on))
        order_text_by_bytes(query);
    if (statement.uses_dialect || switches.names_ignore_case)
        typed_case.rename_columns(query);
    if (switches.spark_values && statement.stored_in != nullptr)
        cast_union_outputs(query);
}

// Stage 5: a utility statement as it is about to run, in hooks.cpp.

// The first rule that gives statements to run in its place ends the search.
constexpr auto command_rules = std::to_array<CommandRule>({
    {T_CreateStmt, add_table_indexes},
    {T_CreateTableAsStmt, replace_table_as},
    {T_CreateStmt, replace_table},
    {T_VariableSetStmt, use_schema},
    {T_CreatedbStmt, create_database_as_schema},
    {T_VariableSetStmt, refuse_variable_named_as_setting},
    {T_DeclareCursorStmt, store_declaration},
});

constexpr Pipeline pipeline{
    .statement_rules = statement_rules,
    .unconditional_token_rules = unconditional_token_rules,
    .fallback_token_rules = fallback_token_rules,
    .final_token_rules = final_token_rules,
    .first_tree_rules = first_tree_rules,
    .second_tree_rules = second_tree_rules,
    .translation_tables = translation_tables,
    .command_rules = command_rules,
};

} // namespace feature_ext::dialect
