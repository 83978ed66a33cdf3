#include "serving/training_set.h"

#include "dialect/lexer.h"
#include "dialect/select_text.h"
#include "pg/citus.h"
#include "pg/names.h"
#include "pg/statements.h"
#include "serving/shards/current_shard.h"
#include "serving/shards/distribution.h"
#include "serving/shards/shard_calls.h"
#include "serving/view_run.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

const char *query_for(const char *requests) {
    dialect::Lexer lexer(requests);
    lexer.next();
    const dialect::Token second = lexer.next();
    if (second.kind != dialect::TokenKind::end && !second.is("."))
        return requests;
    const RangeVar *table = parse_name(requests);
    return psprintf("SELECT * FROM %s", quote_qualified_identifier(table->schemaname, table->relname));
}

// Fills the slot with the request's columns, and then the event's.
TupleTableSlot *joined(const RowStore &request, const TupleTableSlot *event, TupleTableSlot *slot) {
    ExecClearTuple(slot);
    for (int at = 0, own = -request.columns()->natts; at < slot->tts_tupleDescriptor->natts; at++, own++)
        set_column(slot, at,
                   own < 0 ? request[at] : NullableDatum{event->tts_values[own], event->tts_isnull[own]});
    return ExecStoreVirtualTuple(slot);
}

} // namespace

TrainingSet::TrainingSet(Service &service, TupleDesc request_columns, std::optional<RequestKind> kind)
    : service_(service), request_columns_(request_columns), input_columns_(request_columns), kind_(kind),
      is_stored_(kind == RequestKind::stored) {
    Vector<const char *> names;
    for (int at = 0; at < request_columns_->natts; at++)
        names.push_back(NameStr(TupleDescAttr(request_columns_, at)->attname));
    if (is_stored_) {
        read_stored(names);
    } else {
        bound_ = service.bind_request(names, kind, true);
        if (!kind && !service.contract().kind)
            service.refuse_possible_labels(names, bound_);
        if (!kind && service.sees_stored_events(bound_.event_table))
            events_.emplace(service, bound_.event_table, names);
        if (events_ && !service.contract().kind)
            event_field_ = service.event_field(bound_.event_table, names);
        // The newer column may be a field under a new name.
        if (!kind && !OidIsValid(bound_.event_table) && !service.event_part().lost_fields.empty())
            service.refuse_added_fields(names);
    }
}

// Binds requests that name stored events. The stored event supplies the fields of its table, and the request
// those of other tables.
void TrainingSet::read_stored(Vector<const char *> names) {
    const Oid table = service_.contract().event_table;
    if (!has_stored_order(table))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("the events of \"%s\" have no stored order, because it is no local table",
                       get_rel_name(table)),
                errhint("Read the feature views themselves, or serve from a table."));
    const StoredEvents &events = events_.emplace(service_, table, names);
    for (const char *&name : names)
        name = events.has_field(name) ? "" : name;
    for (const RequestField &field : events.fields())
        names.push_back(field.name != nullptr ? field.name : "");
    bound_ = service_.bind_request(names, RequestKind::stored);

    TupleDesc event = request_row_of(events.fields());
    input_columns_ = CreateTemplateTupleDesc(static_cast<int>(names.size()));
    const int given = request_columns_->natts;
    for (int number = 1; number <= input_columns_->natts; number++)
        TupleDescCopyEntry(input_columns_, static_cast<AttrNumber>(number),
                           number <= given ? request_columns_ : event,
                           static_cast<AttrNumber>(number <= given ? number : number - given));
}

void TrainingSet::check_shards(std::optional<TimestampTz> as_of) const {
    const Distribution &distribution = *service_.distribution();
    if (as_of)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot make the training set as of an earlier time"),
                errdetail("Citus table \"%s\" has no snapshots.", get_rel_name(distribution.anchor)));
    const Oid table = service_.contract().event_table;
    if (is_stored_ && distribution.key != nullptr && citus::distribution_column(table) == InvalidAttrNumber)
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot find the shards for stored events of reference table \"%s\"", get_rel_name(table)),
            errhint("Distribute it by \"%s\".", distribution.key->name));
}

Vector<StoredMatch> TrainingSet::matches(RequestSource source) const {
    if (service_.distribution() == nullptr)
        return matches_here(source);
    check_shards(std::nullopt);
    Vector<StoredMatch> matches;
    run_on_shards(service_, task_of_matching, request_columns_, source, columns_of_matching(),
                  [&](const RowStore & /*request*/, std::span<const NullableDatum> row) {
                      matches.push_back(static_cast<StoredMatch>(DatumGetInt32(row.front().value)));
                  });
    return matches;
}

Vector<StoredMatch> TrainingSet::matches_here(RequestSource source) const {
    Vector<StoredMatch> matches;
    if (!events_)
        return matches;
    RequestStore names = events_->new_store(request_columns_);
    ExprContext *context = CreateStandaloneExprContext();
    source([&](TupleTableSlot *request) {
        ResetExprContext(context);
        context->ecxt_scantuple = request;
        names.add(context);
    });
    FreeExprContext(context, true);
    events_->for_each_match(names, reads_unchanged, [&](StoredMatch match, const TupleTableSlot * /*event*/) {
        matches.push_back(match);
    });
    names.rows().close();
    return matches;
}

// Checks requests that are read as events although the call has no kind. `stored` is the number of one that
// the table has already.
void TrainingSet::check_are_new(std::optional<int64> stored) const {
    if (stored)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("row " INT64_FORMAT " of the requests is an event that \"%s\" has already",
                       number_for_user(*stored), get_rel_name(bound_.event_table)),
                errdetail("As a new event, it would count twice."),
                errhint("Add kind => 'stored' for what it got before it was inserted, or else kind => "
                        "'event' or kind => 'instant'."));
    if (event_field_ != nullptr)
        ereport(
            NOTICE,
            errmsg("the requests are read as new events, because they have the column \"%s\"", event_field_),
            errhint("If it is a label, add kind => 'instant'. Otherwise add kind => 'event'."));
}

void TrainingSet::answer(RequestSource source, std::optional<TimestampTz> as_of, TrainingVisit visit) const {
    if (service_.distribution() == nullptr)
        return answer_here(source, as_of, visit);
    check_shards(as_of);
    run_on_shards(service_, kind_ ? name_of(*kind_) : nullptr, request_columns_, source, service_.features(),
                  visit);
    check_are_new(std::nullopt);
}

void TrainingSet::answer_here(RequestSource source, std::optional<TimestampTz> as_of,
                              TrainingVisit visit) const {
    Vector<ViewRun> runs;
    runs.reserve(bound_.bindings.size());
    for (size_t at = 0; at < bound_.bindings.size(); at++)
        runs.emplace_back(service_, service_.parts()[at], bound_.bindings[at], input_columns_,
                          is_stored_ && events_ ? events_->fields() : std::span<const RequestField>(), as_of);
    std::optional<RequestStore> names;
    if (events_)
        names.emplace(events_->new_store(request_columns_));

    const RowStore requests(request_columns_);
    ExprContext *context = CreateStandaloneExprContext();
    const auto take = [&](TupleTableSlot *input, const auto &add) {
        ResetExprContext(context);
        const MemoryScope scope(context->ecxt_per_tuple_memory);
        context->ecxt_scantuple = input;
        add();
    };
    const auto add_to_runs = [&] {
        for (ViewRun &run : runs)
            run.add(context);
    };
    source([&](TupleTableSlot *request) {
        tuplestore_puttupleslot(requests.store(), request);
        take(request, [&] {
            if (names)
                names->add(context);
            if (!is_stored_)
                add_to_runs();
        });
    });

    const auto read_snapshots = [as_of](Query *reader) {
        if (as_of)
            read_as_of(reader, *as_of, Untracked::refused);
    };
    if (events_ && names && is_stored_) {
        TupleTableSlot *input = MakeSingleTupleTableSlot(input_columns_, &TTSOpsVirtual);
        events_->for_each_event(*names, read_snapshots, [&](const TupleTableSlot *event) {
            requests.next();
            take(joined(requests, event, input), add_to_runs);
        });
        tuplestore_rescan(requests.store());
    } else if (events_ && names) {
        service_.in_time_zone([&] { check_are_new(events_->find_any(*names, read_snapshots)); });
    }
    if (names)
        names->rows().close();
    FreeExprContext(context, true);
    service_.in_time_zone([&] { std::ranges::for_each(runs, &ViewRun::answer); });

    Vector<NullableDatum> features(service_.features()->natts);
    while (requests.next()) {
        for (const ViewRun &run : runs)
            run.read_next(features);
        visit(requests, features);
    }
    requests.close();
    std::ranges::for_each(runs, &ViewRun::close);
}

TrainingQuery::TrainingQuery(Service &service, const char *requests, std::optional<RequestKind> kind)
    : service_(service), text_(query_for(requests)), requests_(dialect::analyse_select(text_)),
      request_columns_(ExecCleanTypeFromTL(requests_->targetList)), set_(service, request_columns_, kind) {
    add_features();
}

// Whether an output only repeats the column of the requests that has its name.
bool TrainingQuery::repeats_column(size_t part, int output, int column) const {
    const ServedView &view = service_.parts()[part].view;
    const RequestField *field = view.field_repeated_by(output);
    if (field == nullptr ||
        !same_name(field->name, NameStr(TupleDescAttr(request_columns_, column)->attname)))
        return false;
    // An instant's other columns are NULL, and a label of that name takes the place of such a feature.
    const Binding &binding = set_.bound().bindings[part];
    return binding.mode != RequestMode::lookup || field->is_lookup_key;
}

void TrainingQuery::add_features() {
    for (size_t part = 0; part < service_.parts().size(); part++) {
        for (int output = 0; const int position : service_.parts()[part].positions) {
            const char *name = NameStr(TupleDescAttr(service_.features(), position)->attname);
            int column = 0;
            while (column < request_columns_->natts &&
                   !same_name(name, NameStr(TupleDescAttr(request_columns_, column)->attname)))
                column++;
            if (column == request_columns_->natts)
                features_.push_back(position);
            else if (!repeats_column(part, output, column))
                ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                        errmsg("column \"%s\" of the requests has the name of a feature", name),
                        errhint("Rename one of them."));
            output++;
        }
    }
    std::ranges::sort(features_);

    columns_ = CreateTemplateTupleDesc(request_columns_->natts + static_cast<int>(features_.size()));
    AttrNumber number = 0;
    for (int at = 1; at <= request_columns_->natts; at++)
        TupleDescCopyEntry(columns_, ++number, request_columns_, static_cast<AttrNumber>(at));
    for (const int position : features_)
        TupleDescCopyEntry(columns_, ++number, service_.features(), static_cast<AttrNumber>(position + 1));
}

void TrainingQuery::write(std::span<const int> chosen, TupleDesc row, std::optional<TimestampTz> as_of,
                          Tuplestorestate *output) const {
    const auto run_query = [&](FunctionRef<void(TupleTableSlot *)> take) {
        Query *query = copy_node(requests_);
        if (as_of)
            read_as_of(query, *as_of, Untracked::kept);
        RowReceiver receiver(take);
        run_executor(nth<PlannedStmt>(plan_analysed(query, text_), 0), text_, &receiver);
    };
    TupleTableSlot *written = MakeSingleTupleTableSlot(row, &TTSOpsVirtual);
    const int given = request_columns_->natts;
    set_.answer(run_query, as_of, [&](const RowStore &request, std::span<const NullableDatum> features) {
        for (int at = 0; const int column : chosen)
            set_column(written, at++, column < given ? request[column] : features[features_[column - given]]);
        tuplestore_putvalues(output, row, written->tts_values, written->tts_isnull);
    });
    ExecDropSingleTupleTableSlot(written);
}

} // namespace feature_ext::serving
