#include "serving/shards/shard_calls.h"

#include "pg/citus.h"
#include "pg/sql_text.h"
#include "pg/sql_values.h"
#include "pg/statements.h"
#include "pg/tables.h"
#include "serving/request.h"
#include "serving/shards/batches.h"
#include "serving/shards/current_shard.h"
#include "serving/shards/distribution.h"

extern "C" {
#include <lib/stringinfo.h>
#include <parser/parser.h>
#include <tcop/tcopprot.h>
#include <utils/builtins.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::serving {
namespace {

// A condition that is true and reads no row. It makes Citus run the query where the key's shards are, on the
// connection that has this transaction's writes to them.
const char *routing_condition(const Distribution &distribution, const char *key) {
    StringInfo text = makeStringInfo();
    appendStringInfoString(text, "true");
    for (int at = 0; at < list_length(distribution.tables); at++) {
        const Oid table = list_nth_oid(distribution.tables, at);
        appendStringInfo(text, " AND NOT EXISTS (SELECT FROM %s", qualified_table_name(table));
        if (const AttrNumber column = citus::distribution_column(table); column != InvalidAttrNumber) {
            const Oid type = get_atttype(table, column);
            appendStringInfoString(text, " WHERE ");
            generate_operator_clause(text, quote_identifier(get_attname(table, column, false)), type,
                                     lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr,
                                     typed_literal(key, type), type);
        }
        appendStringInfoString(text, " LIMIT 0)");
    }
    return text->data;
}

// Calls a function of shard_functions.cpp, whose first arguments are always the same.
void call(const Service &service, const ShardBatch &batch, const char *function,
          std::initializer_list<SqlValue> others, FunctionRef<void(Datum)> visit) {
    Assert(service.distribution() != nullptr);
    if (current_shard_id() != 0)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot call feature service \"%s\" in a feature that is computed on a shard",
                       service.name()));
    List *settings = NIL;
    for (const char *name : shared_settings)
        settings = lappend(settings, pstrdup(GetConfigOption(name, false, false)));
    Vector<Datum> numbers;
    for (const int64 number : batch.numbers)
        numbers.push_back(Int64GetDatum(number));
    Vector<SqlValue> arguments{qualified_service_name(service.relation(), service.name()),
                               service.version(),
                               text_array(settings),
                               {INT8ARRAYOID, PointerGetDatum(construct_array(
                                                  numbers.data(), static_cast<int>(numbers.size()), INT8OID,
                                                  sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE))},
                               {TEXTARRAYOID, makeArrayResult(batch.texts, CurrentMemoryContext)}};
    arguments.insert(arguments.end(), others);

    SqlList placeholders;
    ParamListInfo parameters = makeParamList(static_cast<int>(arguments.size()));
    Vector<Oid> types;
    for (int at = 0; const auto &[type, value] : arguments) {
        types.push_back(type);
        parameters->params[at++] = {value.value, value.isnull, PARAM_FLAG_CONST, type};
        placeholders.add(psprintf("$%d", at));
    }
    const char *sql = psprintf("SELECT feature_ext.%s(%s) WHERE %s", function, placeholders.text(),
                               routing_condition(*service.distribution(), batch.key));

    size_t rows = 0;
    RowReceiver receiver([&](const TupleTableSlot *row) {
        rows++;
        visit(row->tts_values[0]);
    });
    // The query skips the rewriter, because with a policy that passes no row Citus would choose no shard. The
    // shard applies the policies.
    Query *query = parse_analyze_fixedparams(nth<RawStmt>(raw_parser(sql, RAW_PARSE_DEFAULT), 0), sql,
                                             types.data(), static_cast<int>(types.size()), nullptr);
    run_executor(pg_plan_query(query, sql, 0, parameters), sql, &receiver, parameters);
    if (rows != batch.numbers.size())
        elog(ERROR, "a shard of feature service \"%s\" did not give one row for each request",
             service.name());
}

void add_text(ShardBatch &batch, NullableDatum text) {
    accumArrayResult(batch.texts, text.value, text.isnull, TEXTOID, batch.texts->mcontext);
}

} // namespace

Jsonb *answer_on_shards(const Service &service, Jsonb *input) {
    ShardBatches batches(service);
    const auto add = [&](JsonbContainer *object, int size) {
        ShardBatch &batch = batches.add(key_of(service, object));
        add_text(batch, not_null(CStringGetTextDatum(JsonbToCString(nullptr, object, size))));
    };
    const bool is_array = is_array_of_requests(input);
    if (is_array)
        for_each_request(&input->root, [&](JsonbContainer *object) { add(object, 0); });
    else
        add(&input->root, static_cast<int>(VARSIZE(input)));

    Vector<Jsonb *> answers(batches.batch_indexes().size());
    for (const ShardBatch &batch : batches.all()) {
        auto number = batch.numbers.begin();
        call(service, batch, "requests_on_shard", {{BOOLOID, BoolGetDatum(is_array)}},
             [&](Datum answer) { answers[*number++ - 1] = DatumGetJsonbPCopy(answer); });
    }
    if (!is_array)
        return answers.front();
    JsonbParseState *all = nullptr;
    pushJsonbValue(&all, WJB_BEGIN_ARRAY, nullptr);
    for (Jsonb *answer : answers) {
        JsonbValue value;
        JsonbToJsonbValue(answer, &value);
        pushJsonbValue(&all, WJB_ELEM, &value);
    }
    return JsonbValueToJsonb(pushJsonbValue(&all, WJB_END_ARRAY, nullptr));
}

TupleDesc columns_of_matching() {
    TupleDesc columns = CreateTemplateTupleDesc(1);
    TupleDescInitEntry(columns, 1, "match", INT4OID, -1, 0);
    return columns;
}

void run_on_shards(const Service &service, const char *task, TupleDesc request_columns, RequestSource source,
                   TupleDesc result, TrainingVisit visit) {
    // Only fields are sent. Labels stay on this node.
    Vector<int> sent;
    List *names = NIL;
    List *types = NIL;
    for (int at = 0; at < request_columns->natts; at++) {
        auto *column = TupleDescAttr(request_columns, at);
        if (!service.has_field(NameStr(column->attname)))
            continue;
        sent.push_back(at);
        names = lappend(names, NameStr(column->attname));
        types = lappend(types, pstrdup(type_sql(column->atttypid, column->atttypmod)));
    }

    MemoryContext scratch = new_context(CurrentMemoryContext, "feature request");
    const RowStore requests(request_columns);
    ShardBatches batches(service);
    KeyReader keys(service, request_columns);
    source([&](TupleTableSlot *request) {
        tuplestore_puttupleslot(requests.store(), request);
        MemoryContextReset(scratch);
        const MemoryScope scope(scratch);
        ShardBatch &batch = batches.add(keys.read(request));
        with_portable_output([&] {
            for (const int at : sent)
                add_text(batch, text_of({request->tts_values[at], request->tts_isnull[at]},
                                        TupleDescAttr(request_columns, at)->atttypid));
        });
    });

    Vector<RowStore> answers;
    TupleTableSlot *row = MakeSingleTupleTableSlot(result, &TTSOpsVirtual);
    for (const ShardBatch &batch : batches.all()) {
        const RowStore &own = answers.emplace_back(result);
        call(service, batch, "training_set_on_shard", {text_array(names), text_array(types), task},
             [&](Datum answer) {
                 MemoryContextReset(scratch);
                 const MemoryScope scope(scratch);
                 const Texts texts(answer);
                 if (texts.count != result->natts)
                     elog(ERROR, "a shard has another definition of feature service \"%s\"", service.name());
                 read_texts(texts.values, texts.nulls, row);
                 tuplestore_puttupleslot(own.store(), row);
             });
    }
    ExecDropSingleTupleTableSlot(row);
    MemoryContextDelete(scratch);

    Vector<NullableDatum> values(result->natts);
    for (const int batch_index : batches.batch_indexes()) {
        requests.next();
        answers[batch_index].next();
        for (int at = 0; at < result->natts; at++)
            values[at] = answers[batch_index][at];
        visit(requests, values);
    }
    requests.close();
    std::ranges::for_each(answers, &RowStore::close);
}

} // namespace feature_ext::serving
