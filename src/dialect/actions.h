// The functions and tables that pipeline.cpp names, by the file that defines them.
#pragma once

#include "dialect/rules.h"

namespace feature_ext::dialect {

// The names of the constructs that code looks for among a statement's edits.
inline constexpr const char *backticks_construct = "name in backticks";
inline constexpr const char *div_construct = "DIV";
inline constexpr const char *emit_construct = "EMIT";
inline constexpr const char *interval_construct = "INTERVAL";
inline constexpr const char *keyword_value_construct = "name of a column or value";
inline constexpr const char *lambda_construct = "lambda";
inline constexpr const char *null_safe_construct = "operator <=>";
inline constexpr const char *qualify_construct = "QUALIFY";
inline constexpr const char *replace_table_construct = "CREATE OR REPLACE TABLE";
inline constexpr const char *rlike_construct = "RLIKE";

// analyse.cpp
TreeAction refuse_typed_marker, refuse_call_syntax;

// recursive_order.cpp
TreeAction sort_recursive_queries;

// session_declarations.cpp
CommandAction store_declaration, refuse_variable_named_as_setting;

// spread.cpp
QueryAction unwrap_spread_columns;

// calls/aggregates.cpp
TreeAction replace_aggregate_synonym;

// calls/bigquery.cpp
TreeAction make_fractions_doubles;
extern const std::span<const Translation> bigquery_shared_functions;
extern const std::span<const Translation> bigquery_functions;
extern const std::span<const Translation> bigquery_conversions;
extern const std::span<const Translation> bigquery_shared_times;
extern const std::span<const Translation> bigquery_times;

// calls/casts.cpp
TreeAction defer_cast_operand;

// calls/common_type.cpp
TreeAction defer_nullif, defer_case, defer_coalesce, defer_greatest_or_least, propagate_nulls;

// calls/function_calls.cpp
TreeAction defer_translated_call;

// calls/openmldb.cpp
extern const std::span<const Translation> openmldb_shared_functions;
extern const std::span<const Translation> openmldb_functions;

// calls/operators.cpp
TreeAction defer_translated_operator;

// calls/own_names.cpp
TreeAction find_own_function, find_own_procedure, find_own_views, cast_names_for_own_views, find_own_type;

// calls/spark.cpp
extern const std::span<const Translation> spark_shared_functions;
extern const std::span<const Translation> spark_functions;
extern const std::span<const Translation> spark_conversions;

// calls/utc.cpp
extern const std::span<const Translation> utc_conversions;

// constructs/aggregate_calls.cpp
TokenAction replace_count_where_star, mark_ignore_nulls, enclose_window_call;
TreeAction lower_count_distinct, lower_ignore_nulls;

// constructs/angle_types.cpp
TokenAction mark_angle_type;
TreeAction construct_angle_typed_value;

// constructs/array_syntax.cpp
TokenAction quote_array_call, spell_array_literal, enclose_subscripted_call, quote_offset_call,
    slice_limited_array_agg, spell_in_unnest;

// constructs/clause_meanings.cpp
TreeAction require_rows_for_rollup, sort_nulls_as_smallest, type_union_constants;

// constructs/comparisons.cpp
TokenAction mark_null_safe, mark_rlike, list_like_patterns;
TreeAction lower_null_safe_or_rlike, compare_tuples, order_tuples, order_tuple_between,
    flatten_selected_tuple;

// constructs/create_table.cpp
TokenAction remove_or_replace, remove_storage_clauses, mark_table_index, drop_table_options;
TreeAction drop_dataset_options, mark_replaced_table, mark_replaced_table_as;
CommandAction replace_table, replace_table_as, add_table_indexes;

// constructs/declare.cpp
TokenAction mark_declare, mark_set_variable, mark_temp_function;
TreeAction arrange_declaration, bind_declared_names, claim_temp_function_call, defer_temp_function_call;

// constructs/deploy.cpp
bool is_deployment_statement(std::string_view text);
const char *translate_deployment(const StatementText &source);

// constructs/emit.cpp
TokenAction mark_emit;
TreeAction lower_emit;

// constructs/emit_layers.cpp
QueryAction check_emit, split_at_emit;

// constructs/explode.cpp
TokenAction mark_generator_names, join_lateral_view;
TreeAction claim_generator_call, place_generator;

// constructs/hidden_stamp.cpp
TreeAction hide_stamps_in_select, hide_stamps_in_insert, hide_stamps_in_returning, hide_stamps_in_merge;

// constructs/inserted_values.cpp
TreeAction convert_inserted_times, convert_default_time, fit_inserted_structs;

// constructs/joins.cpp
TokenAction join_before_comma, mark_missing_join_condition, mark_semi_or_anti_join;
TreeAction supply_join_condition, lower_semi_or_anti_join, respell_using, respell_natural;

// constructs/lambdas.cpp
TokenAction mark_lambda;
TreeAction defer_call_with_lambda;

// constructs/last_join.cpp
TokenAction mark_last_join, mark_asof_join;
TreeAction defer_last_join_condition;
QueryAction lower_last_joins, blank_unread_stamps;

// constructs/literals.cpp
TokenAction cast_suffixed_number;
TreeAction read_bytes_or_triple_quotes, refuse_at_parameter, make_any_fraction_double, make_exponent_double;

// constructs/nested_aggregates.cpp
TreeAction lower_nested_aggregates;

// constructs/openmldb_frame.cpp
TokenAction mark_openmldb_frame;
TreeAction order_openmldb_frame;
QueryAction check_openmldb_frames;

// constructs/operators.cpp
TokenAction replace_not_symbol, replace_and_symbol, replace_double_equals, split_off_sign, replace_mod,
    mark_div, mark_xor;
TreeAction defer_and_symbol, keep_overlap_in_test, reorder_operators, replace_caret, defer_div, replace_xor;

// constructs/optional_syntax.cpp
TokenAction enclose_inline_table, add_into_or_from, replace_minus, add_subquery_alias, remove_trailing_comma;

// constructs/pivot.cpp
TokenAction mark_pivot;
TreeAction lower_pivot;

// constructs/qualify.cpp
TokenAction mark_qualify, mark_qualify_before_bracket;
TreeAction refuse_second_qualify, defer_qualify_condition;
QueryAction split_at_qualify;

// constructs/quoted_names.cpp
TokenAction replace_dashed_table_name, replace_backticks, refuse_lone_backtick_token,
    replace_bracketed_table_name;
TreeAction drop_project, refuse_lone_backtick_operator;

// constructs/select_as.cpp
TokenAction mark_select_as;
TreeAction select_as_one_value, select_as_fields;

// constructs/session_statements.cpp
TokenAction mark_create_database, mark_use, set_system_columns, set_auto_to_json, set_system_variable,
    set_spark_option;
CommandAction create_database_as_schema, use_schema;

// constructs/snapshot.cpp
TokenAction mark_snapshot;
TreeAction lower_snapshot;

// constructs/special_calls.cpp
TokenAction quote_extracted_field, spell_having_max, mark_string_agg_limit, quote_json_function;
TreeAction defer_concat, spread_history_meta, lower_string_agg_limit, move_raised_errors, swap_trim_arguments;

// constructs/star_except.cpp
TokenAction mark_star_except, mark_star_replace;
TreeAction lower_star_modifiers;

// constructs/strings.cpp
TokenAction refuse_escapes_in_double_quotes, replace_quoted_token, replace_raw_string, replace_raw_argument,
    unescape_patterns;
TreeAction refuse_escapes_in_constant, read_quoted_default, restore_returned_names, read_quoted_reference;

// constructs/structs.cpp
TokenAction mark_struct_aliases;
TreeAction defer_struct_array, defer_struct;

// constructs/timeline_frame.cpp
TokenAction mark_timeline_frame;
TreeAction lower_timeline_frames;
QueryAction check_timeline_frames;

// constructs/times.cpp
TokenAction spell_current_time_call, take_date_in_utc, negate_whole_interval, replace_interval,
    replace_ambiguous_interval;

// constructs/types.cpp
TokenAction spell_type_call_as_cast, mark_safe_cast;
TreeAction defer_safe_cast, limit_created_numerics, limit_altered_numerics, widen_integer, limit_decimal,
    narrow_float, replace_type_synonym, replace_type_call, add_zone_to_timestamp;

// constructs/unnest.cpp
TokenAction mark_with_offset, unnest_long_path;
TreeAction replace_unnest, replace_array_paths, refuse_misplaced_offsets;

// constructs/wildcard_table.cpp
TreeAction expand_wildcards;

// constructs/window_union.cpp
TokenAction mark_window_union;
TreeAction lower_window_union;

// names/aliases.cpp
TreeAction find_aliases;

// names/definitions.cpp
TreeAction respell_alter, respell_rename, respell_move, respell_drop, respell_comment, respell_truncate,
    respell_index;

// names/group_by_all.cpp
TokenAction mark_group_by_all;
QueryAction remove_group_by_all_placeholder;

// names/keywords.cpp
TokenAction make_keyword_a_name, prefer_column, prefer_alias, take_as_alias;

// names/paths.cpp
TreeAction defer_path;

// names/tables.cpp
TreeAction respell_read, respell_insert, respell_update, respell_merge, respell_copy, respell_windows;

} // namespace feature_ext::dialect

// The rules that other modules supply.

namespace feature_ext::journeys {
// journeys/api/column_list.cpp
dialect::TreeAction list_freeform_columns;
} // namespace feature_ext::journeys

namespace feature_ext::serving {
// serving/training_call.cpp
dialect::TreeAction list_training_columns;
} // namespace feature_ext::serving

namespace feature_ext::templates {
// templates/command.cpp
dialect::TreeAction supply_variables;
// templates/typed_block.cpp
const char *translate_block(const dialect::StatementText &source);
} // namespace feature_ext::templates
