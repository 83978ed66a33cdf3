#include "serving/training_set.h"

#include "dialect/lexer.h"
#include "dialect/select_text.h"
#include "pg/expressions.h"
#include "pg/names.h"
#include "pg/statements.h"
#include "serving/rewrite/request_rows.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <parser/parse_coerce.h>
#include <parser/parse_collate.h>
#include <utils/builtins.h>
}

namespace feature_ext::serving {
namespace {

// What it takes to start and end a request's plan, in the planner's units.
constexpr Cost cost_of_starting = 5;

// The planner charges each index lookup as if its pages came from disk, but many requests share them.
constexpr double share_of_repeated_cost = 0.25;

const char *query_for(const char *requests) {
    dialect::Lexer lexer(requests);
    lexer.next();
    const dialect::Token second = lexer.next();
    if (second.kind != dialect::TokenKind::end && !second.is("."))
        return requests;
    const RangeVar *table = parse_name(requests);
    return psprintf("SELECT * FROM %s", quote_qualified_identifier(table->schemaname, table->relname));
}

// Rows that are written and then read once, and go to disk if they are many.
class Rows {
public:
    explicit Rows(TupleDesc columns)
        : store_(tuplestore_begin_heap(false, false, work_mem)),
          read_(MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple)),
          written_(MakeSingleTupleTableSlot(columns, &TTSOpsVirtual)) {}

    Tuplestorestate *store() const { return store_; }
    TupleDesc columns() const { return read_->tts_tupleDescriptor; }
    void set(int column, NullableDatum value) const { set_column(written_, column, value); }
    void add() const { tuplestore_putvalues(store_, columns(), written_->tts_values, written_->tts_isnull); }

    bool next() const {
        CHECK_FOR_INTERRUPTS();
        if (!tuplestore_gettupleslot(store_, true, false, read_))
            return false;
        slot_getallattrs(read_);
        return true;
    }
    NullableDatum operator[](int column) const {
        return {read_->tts_values[column], read_->tts_isnull[column]};
    }

    void close() const { tuplestore_end(store_); }

private:
    Tuplestorestate *store_;
    TupleTableSlot *read_;
    TupleTableSlot *written_;
};

TupleDesc request_row_of(std::span<const Field> fields) {
    TupleDesc columns = CreateTemplateTupleDesc(static_cast<int>(fields.size()) + 1);
    AttrNumber number = 0;
    for (const Field &field : fields) {
        TupleDescInitEntry(columns, ++number, field.name != nullptr ? field.name : "unused", field.type,
                           field.typmod, 0);
        TupleDescInitEntryCollation(columns, number, field.collation);
    }
    TupleDescInitEntry(columns, ++number, "number", INT8OID, -1, 0);
    return columns;
}

// As INSERT would convert it.
ExprState *conversion(const FormData_pg_attribute *column, const Field &field) {
    Node *value =
        as_node(makeVar(1, column->attnum, column->atttypid, column->atttypmod, column->attcollation, 0));
    value = coerce_to_target_type(nullptr, value, column->atttypid, field.type, field.typmod,
                                  COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
    if (value == nullptr)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("column \"%s\" of the requests is of type %s, but that field is of type %s",
                       NameStr(column->attname), format_type_be(column->atttypid),
                       format_type_be(field.type)),
                errhint("Cast it, or rename it if it is a label."));
    assign_expr_collations(nullptr, value);
    return ExecInitExpr(expression_planner(as_expression(value)), nullptr);
}

// The work of one part: it takes the requests, and then gives their features in the same order.
class PartRun {
public:
    PartRun(Service &service, Part &part, const Binding &binding, TupleDesc request_columns)
        : service_(service), part_(part), is_instant_(binding.is_instant),
          fields_(binding.sources.size(), null_datum), requests_(request_row_of(part.view.fields())),
          answers_(ExecCleanTypeFromTL(copy_node(part.view.outputs()))) {
        for (int at = 0; const int source : binding.sources) {
            const Field &field = part.view.fields()[at++];
            conversions_.push_back(source != Binding::absent
                                       ? conversion(TupleDescAttr(request_columns, source), field)
                                       : nullptr);
        }
    }

    void add(ExprContext *request) {
        const int count = static_cast<int>(fields_.size());
        for (int at = 0; at < count; at++) {
            fields_[at] = conversions_[at] != nullptr ? evaluate(conversions_[at], request) : null_datum;
            requests_.set(at, fields_[at]);
        }
        service_.check_times(part_, fields_);
        requests_.set(count, not_null(Int64GetDatum(++count_)));
        requests_.add();
    }

    void answer() {
        QueryEnvironment *environment = create_queryEnv();
        auto *batch = make<EphemeralNamedRelationData>();
        batch->md = {pstrdup(batch_name), InvalidOid, requests_.columns(), ENR_NAMED_TUPLESTORE,
                     static_cast<double>(count_)};
        batch->reldata = requests_.store();
        register_ENR(environment, batch);

        PlannedStmt *at_once = part_.view.plan_batch(is_instant_, environment);
        const Cost each =
            cost_of_starting +
            share_of_repeated_cost * service_.plan(part_, is_instant_, nullptr)->planTree->total_cost;
        if (at_once != nullptr && at_once->planTree->total_cost < each * static_cast<double>(count_))
            answer_at_once(at_once, environment);
        else
            answer_one_by_one();
        requests_.close();
    }

    void read_next(std::span<NullableDatum> features) const {
        answers_.next();
        for (int at = 0; const int place : part_.places)
            features[place] = answers_[at++];
    }

    void close() const { answers_.close(); }

private:
    void answer_at_once(PlannedStmt *plan, QueryEnvironment *environment) const {
        elog(DEBUG1, "answering the requests in one pass");
        RowReceiver receiver([this](const TupleTableSlot *row) {
            for (int at = 0; at < std::ssize(part_.places); at++)
                answers_.set(at, {row->tts_values[at], row->tts_isnull[at]});
            answers_.add();
        });
        if (run_executor(plan, service_.query_text(), &receiver, nullptr, environment) !=
            static_cast<uint64>(count_))
            elog(ERROR, "feature service \"%s\" did not give one row for each request", service_.name());
    }

    void answer_one_by_one() {
        elog(DEBUG1, "answering the requests one by one");
        Vector<NullableDatum> features(service_.features()->natts);
        MemoryContext scratch = new_context(CurrentMemoryContext, "feature request");
        while (requests_.next()) {
            MemoryContextReset(scratch);
            const MemoryScope scope(scratch);
            for (int at = 0; at < std::ssize(fields_); at++)
                fields_[at] = requests_[at];
            service_.answer(part_, is_instant_, fields_, features);
            for (int at = 0; const int place : part_.places)
                answers_.set(at++, features[place]);
            answers_.add();
        }
    }

    Service &service_;
    Part &part_;
    bool is_instant_;
    Vector<ExprState *> conversions_; // null for a field that is not given
    Vector<NullableDatum> fields_;
    int64 count_ = 0;
    Rows requests_;
    Rows answers_;
};

} // namespace

TrainingSet::TrainingSet(Service &service, const char *requests)
    : service_(service), text_(query_for(requests)), requests_(dialect::analyse_select(text_)),
      request_columns_(ExecCleanTypeFromTL(requests_->targetList)) {
    Vector<const char *> names;
    for (int at = 0; at < request_columns_->natts; at++)
        names.push_back(NameStr(TupleDescAttr(request_columns_, at)->attname));
    for (const Part &part : service.parts())
        bindings_.push_back(service.bind(part, names));
    add_features();
}

void TrainingSet::add_features() {
    for (const Part &part : service_.parts()) {
        for (int output = 0; const int place : part.places) {
            const char *name = NameStr(TupleDescAttr(service_.features(), place)->attname);
            const Field *field = part.view.echoed_by(output++);
            bool is_repeated = false;
            for (int at = 0; at < request_columns_->natts; at++)
                is_repeated =
                    is_repeated || same_name(name, NameStr(TupleDescAttr(request_columns_, at)->attname));
            if (!is_repeated)
                features_.push_back(place);
            else if (field == nullptr || !same_name(field->name, name))
                ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                        errmsg("column \"%s\" of the requests has the name of a feature", name),
                        errhint("Rename one of them."));
        }
    }
    std::ranges::sort(features_);

    columns_ = CreateTemplateTupleDesc(request_columns_->natts + static_cast<int>(features_.size()));
    AttrNumber number = 0;
    for (int at = 1; at <= request_columns_->natts; at++)
        TupleDescCopyEntry(columns_, ++number, request_columns_, static_cast<AttrNumber>(at));
    for (const int place : features_)
        TupleDescCopyEntry(columns_, ++number, service_.features(), static_cast<AttrNumber>(place + 1));
}

void TrainingSet::write(std::span<const int> chosen, TupleDesc row, Tuplestorestate *output) const {
    Vector<PartRun> runs;
    runs.reserve(bindings_.size());
    for (size_t at = 0; at < bindings_.size(); at++)
        runs.emplace_back(service_, service_.parts()[at], bindings_[at], request_columns_);

    const Rows requests(request_columns_);
    ExprContext *context = CreateStandaloneExprContext();
    RowReceiver receiver([&](TupleTableSlot *request) {
        ResetExprContext(context);
        const MemoryScope scope(context->ecxt_per_tuple_memory);
        tuplestore_puttupleslot(requests.store(), request);
        context->ecxt_scantuple = request;
        for (PartRun &run : runs)
            run.add(context);
    });
    run_executor(nth<PlannedStmt>(plan_analysed(copy_node(requests_), text_), 0), text_, &receiver);
    FreeExprContext(context, true);
    for (PartRun &run : runs)
        run.answer();

    TupleTableSlot *written = MakeSingleTupleTableSlot(row, &TTSOpsVirtual);
    Vector<NullableDatum> features(service_.features()->natts);
    const int given = request_columns_->natts;
    while (requests.next()) {
        for (const PartRun &run : runs)
            run.read_next(features);
        for (int at = 0; const int column : chosen)
            set_column(written, at++,
                       column < given ? requests[column] : features[features_[column - given]]);
        tuplestore_putvalues(output, row, written->tts_values, written->tts_isnull);
    }
    ExecDropSingleTupleTableSlot(written);
    requests.close();
    std::ranges::for_each(runs, &PartRun::close);
}

} // namespace feature_ext::serving
