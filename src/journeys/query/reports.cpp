#include "journeys/query/reports.h"

#include "journeys/engine/selection.h"
#include "journeys/errors.h"
#include "journeys/query/call.h"
#include "journeys/query/search.h"
#include "journeys/syntax.h"

namespace feature_ext::journeys {
namespace {

constexpr size_t most_metrics = 1000;

class ReportWriter {
public:
    explicit ReportWriter(const DataView &dataview)
        : source_(dataview.connection, false), call_(dataview, source_) {}

    // A FROM clause that gives the task's cells, as c.
    const char *cells(const char *kind, const Json &arguments) {
        const char *call = call_.write(arguments.with({{"kind", kind}}));
        return psprintf("(SELECT %s AS cells FROM %s %s) AS j CROSS JOIN LATERAL unnest(j.cells) AS c", call,
                        source_.from(), source_.window());
    }

    Model &model() { return call_.model(); }

    const char *labelled(const char *value, const char *dimension) {
        const char *label = call_.model().dimension(dimension)->no_value_label;
        return label == nullptr ? value : psprintf("coalesce(%s, %s)", value, text_literal(label));
    }

private:
    EventSource source_;
    CallWriter call_;
};

// The metrics that a table's task must compute, and how its cells give each total. See tasks/freeform.cpp.
class TableTotals {
public:
    TableTotals(Model &model, std::span<const char *const> ids, size_t dimensions)
        : model_(model), dimensions_(dimensions) {
        // The SQL depends on how many metrics there are in all.
        for (const char *id : ids)
            sql_of(id);
    }

    // The SQL of a metric's total, as an aggregate over the cells.
    const char *sql_of(const char *id) {
        using enum Metric::Total;
        CHECK_FOR_INTERRUPTS();
        const Metric *metric = model_.table_metric(id);
        if (metric->total == calculated)
            return formula_sql(metric->formula, [this](const char *used) { return sql_of(used); });
        const size_t position = std::ranges::find(computed_, metric) - computed_.begin();
        if (position == computed_.size())
            computed_.push_back(metric);
        const char *amount = psprintf("c.amounts[%zu]", position + 1);
        const char *count = psprintf("c.amounts[%zu]", computed_.size() + position + 1);
        if (metric->total == sum)
            return psprintf("coalesce(sum(%s), 0)", amount);
        if (metric->total == average)
            return psprintf("(sum(%s) / nullif(sum(%s), 0))", amount, count);
        if (metric->total == distinct)
            return psprintf(
                "(feature_ext.count_distinct_labels(c.labels[%zu:]) FILTER (WHERE %s > 0))::numeric",
                dimensions_ + 1, count);
        return psprintf("%s(%s) FILTER (WHERE %s > 0)", metric->total == minimum ? "min" : "max", amount,
                        count);
    }

    Json computed_ids() const {
        Vector<Json> ids;
        for (const Metric *metric : computed_)
            ids.emplace_back(metric->id);
        return Json::array(ids);
    }

private:
    Model &model_;
    size_t dimensions_;
    Vector<const Metric *> computed_;
};

// How many values to keep at each level, or 0 for all.
Vector<int64> tops_of(const Json &arguments, std::span<const char *const> dimensions) {
    Vector<int64> tops;
    for (const Json &top : arguments.items("top")) {
        if (tops.emplace_back(top.as_integer("top")) < 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("top cannot be negative"),
                    errhint("0 keeps all values."));
    }
    if (tops.size() <= 1)
        tops.assign(dimensions.size() - (!dimensions.empty() && period_of(dimensions.front()) ? 1 : 0),
                    tops.empty() ? 0 : tops.front());
    if (tops.size() + 1 == dimensions.size() && period_of(dimensions.front()))
        tops.insert(tops.begin(), 0);
    if (tops.size() != dimensions.size())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("top has %zu numbers for %zu dimensions", tops.size(), dimensions.size()),
                errhint("Give one number for all, or one for each."));
    return tops;
}

Json searches_of(const Json &arguments) {
    Vector<Json> tests;
    for (const Json &search : arguments.items("search"))
        tests.push_back(search.is_null() ? search : parse_search(search.plain()));
    return Json::array(tests);
}

// Adds an empty cell for each date and each combination of the other dimensions' values.
const char *with_gaps_filled(const char *cells, const DataView &dataview, const Json &arguments) {
    const Vector<const char *> dimensions = arguments.texts("dimensions");
    const Span range = date_range_of(arguments).value_or(Span{DT_NOBEGIN, DT_NOEND});
    const auto bound = [](Timestamp time, int64 shift, const char *extreme) {
        return TIMESTAMP_NOT_FINITE(time) ? psprintf("(SELECT %s(labels[1]::timestamp) FROM found)", extreme)
                                          : cast_sql(text_literal(time_text(time + shift)), TIMESTAMPOID);
    };
    return psprintf(R"(
        (WITH found AS (SELECT c.* FROM %s)
         SELECT * FROM found
         UNION ALL
         SELECT depth, ARRAY[start] || labels, NULL
         FROM feature_ext.period_starts(%s, %s, %s, %s) AS start,
              (SELECT depth, labels[2:%zu] FROM found UNION SELECT 1, '{}') AS others) AS c)",
                    cells, json_literal(dataview.definition.with({{"components", {}}, {"filters", {}}})),
                    text_literal(dimensions.front()), bound(range.begin, 0, "min"),
                    bound(range.end, -1, "max"), dimensions.size());
}

} // namespace

// Every cell learns the totals of the cells above it, and then its rank at each level. A cell takes up its
// rank even if nothing is left below it.
const char *freeform_query(const DataView &dataview, const Json &arguments) {
    const Vector<const char *> dimensions = arguments.texts("dimensions");
    const Vector<const char *> metrics = arguments.texts("metrics");
    if (metrics.empty() || metrics.size() > most_metrics)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a table needs from 1 to %zu metrics", most_metrics));
    const Vector<int64> tops = tops_of(arguments, dimensions);
    const int64 page = arguments.integer_or("page", 0);
    if (page < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("page cannot be negative"),
                errhint("The first page is 0."));
    const char *direction =
        choose("metricSort", arguments.text_or("metricsort", "desc"), {"desc", "asc"}) == 0 ? "DESC" : "ASC";

    auto &report = *make<ReportWriter>(dataview);
    TableTotals table(report.model(), metrics, dimensions.size());
    const char *cells = report.cells(
        "freeform", arguments.with({{"search", searches_of(arguments)}, {"metrics", table.computed_ids()}}));
    if (arguments.flag_or("fill_gaps", false))
        cells = with_gaps_filled(cells, dataview, arguments);

    SqlList values;
    SqlList path;
    SqlList totals;
    SqlList ranks;
    SqlList kept(" AND ");
    SqlList order;
    SqlList output;
    totals.add("*");
    ranks.add("*");
    kept.add(psprintf("depth = %zu", dimensions.size()));
    for (size_t level = 1; level <= dimensions.size(); ++level) {
        const char *id = dimensions[level - 1];
        const char *value = psprintf("v%zu", level);
        const char *parent =
            path.empty() ? "" : psprintf("PARTITION BY %s, depth >= %zu", path.text(), level);
        values.add(
            psprintf(period_of(id) ? "c.labels[%zu]::timestamp AS %s" : R"(c.labels[%zu] COLLATE "C" AS %s)",
                     level, value));
        path.add(value);
        if (!period_of(id))
            totals.add(psprintf("max(m1) FILTER (WHERE depth = %zu) OVER (PARTITION BY %s) AS total%zu",
                                level, path.text(), level));
        const char *ranking =
            period_of(id) ? value : psprintf("total%zu %s NULLS LAST, %s", level, direction, value);
        order.add(ranking);
        if (const int64 top = tops[level - 1]; top > 0) {
            ranks.add(psprintf("dense_rank() OVER (%s ORDER BY %s) AS rank%zu", parent, ranking, level));
            kept.add(psprintf("rank%zu BETWEEN " INT64_FORMAT " AND " INT64_FORMAT, level, page * top + 1,
                              page * top + top));
        }
        // The cast to the caller's type must not touch a sort key.
        output.add(psprintf("coalesce(%s)", report.labelled(value, id)));
    }
    for (size_t metric = 1; metric <= metrics.size(); ++metric) {
        values.add(psprintf("%s AS m%zu", table.sql_of(metrics[metric - 1]), metric));
        output.add(psprintf("m%zu", metric));
    }
    if (dimensions.empty())
        return psprintf("SELECT %s FROM %s", values.text(), cells);
    return psprintf("SELECT %s FROM (SELECT %s FROM (SELECT %s FROM (SELECT depth, %s FROM %s GROUP BY "
                    "depth, %s) AS cells) "
                    "AS totals) AS ranks WHERE %s ORDER BY %s",
                    output.text(), ranks.text(), totals.text(), values.text(), cells, path.text(),
                    kept.text(), order.text());
}

const char *filter_events_query(const DataView &dataview, const Json &arguments) {
    EventSource source(dataview.connection, false);
    const char *number = call_for(arguments.with({{"kind", "event_number"}}), dataview, source);
    return psprintf("SELECT j.person::text, j.number FROM (SELECT %s, %s AS number FROM %s %s) AS j WHERE "
                    "j.number IS NOT NULL",
                    EventSource::person, number, source.from(), source.window());
}

// A step may have several cells, each with its waits in order. Their median lies between the cells' medians,
// so only the waits in that range are taken apart and sorted.
const char *funnel_query(const DataView &dataview, const Json &arguments) {
    auto &report = *make<ReportWriter>(dataview);
    const char *cells = report.cells("funnel", arguments);
    const char *breakdown = arguments.text_or("breakdown", nullptr);
    // With no breakdown, the steps are listed even if nobody takes the first.
    const size_t steps = arguments.items("steps").size() - arguments.items("exclude_checkpoint").size();
    const int empty_steps = breakdown == nullptr ? static_cast<int>(steps) : 0;
    return psprintf(R"(
        SELECT %s, step, reached, reached::float8 / nullif(first_value(reached) OVER steps, 0),
               reached::float8 / nullif(lag(reached) OVER steps, 0), justify_hours(wait * interval '1 microsecond')
        FROM (SELECT label, step, reached, (middle[(waits + 1) / 2 - below] + middle[waits / 2 + 1 - below]) / 2 AS wait
              FROM (SELECT label, step, sum(reached) FILTER (WHERE once)::bigint AS reached,
                           sum(waits) FILTER (WHERE once) AS waits, sum(below) FILTER (WHERE once) AS below,
                           array_agg(wait ORDER BY wait) FILTER (WHERE wait IS NOT NULL) AS middle
                    FROM (SELECT label, step, reached, cardinality(waits) AS waits, below,
                                 unnest(waits[below + 1:up_to])::float8 AS wait, unnest(ARRAY[true]) AS once
                          FROM (SELECT label, step, reached, waits,
                                       width_bucket(min(waits[(cardinality(waits) + 1) / 2]) OVER alike - 1, waits) AS below,
                                       width_bucket(max(waits[cardinality(waits) / 2 + 1]) OVER alike, waits) AS up_to
                                FROM (SELECT c.labels[1] COLLATE "C", c.depth, c.amounts[1], c.amounts[2:] FROM %s
                                      UNION ALL
                                      SELECT NULL, generate_series(1, %d), 0, '{}') AS cells (label, step, reached, waits)
                                WINDOW alike AS (PARTITION BY label, step)) AS bounded) AS candidates
                    GROUP BY 1, 2) AS ranked) AS totals
        WINDOW steps AS (PARTITION BY label ORDER BY step)
        ORDER BY %s, step)",
                    breakdown != nullptr ? report.labelled("label", breakdown) : "label", cells, empty_steps,
                    breakdown != nullptr && period_of(breakdown)
                        ? "label::timestamp"
                        : "first_value(reached) OVER steps DESC, label");
}

const char *funnel_people_query(const DataView &dataview, const Json &arguments) {
    auto &report = *make<ReportWriter>(dataview);
    const char *cells = report.cells("funnel", arguments.with({{"lists_people", true}}));
    const char *breakdown = arguments.text_or("breakdown", nullptr);
    return psprintf("SELECT %s, c.labels[2], c.depth, feature_ext.instant(c.amounts[1]::bigint, 1), "
                    "feature_ext.instant(c.amounts[2]::bigint, 1) FROM %s",
                    breakdown != nullptr ? report.labelled("c.labels[1]", breakdown) : "NULL::text", cells);
}

const char *paths_query(const DataView &dataview, const Json &arguments) {
    const int top = arguments.integer_or("top", 0);
    if (top < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("top cannot be negative"),
                errhint("0 keeps all paths."));
    return psprintf(R"(
        SELECT path COLLATE "default", occurrences, occurrences::float8 / sum(occurrences) OVER ()
        FROM (SELECT c.labels COLLATE "C" AS path, sum(c.amounts[1])::bigint AS occurrences FROM %s GROUP BY 1) AS paths
        ORDER BY occurrences DESC, paths.path LIMIT nullif(%d, 0))",
                    make<ReportWriter>(dataview)->cells("paths", arguments), top);
}

const char *retention_query(const DataView &dataview, const Json &arguments) {
    // A cohort is whole, even if the range starts in the middle of its period.
    Json days = arguments["date_range"];
    if (const std::optional<Span> range = date_range_of(arguments);
        range && !TIMESTAMP_NOT_FINITE(range->begin)) {
        const LocalClock &clock = *make<LocalClock>(dataview.definition);
        const kernels::Periods periods = clock.periods(period_named("period", arguments.text("period")));
        days = Json::list({time_text(periods.start_of(periods.number_of(range->begin))), days.items()[1]});
    }
    auto &report = *make<ReportWriter>(dataview);
    const char *cells = report.cells("retention", arguments.with({{"date_range", days}}));
    const char *breakdown = arguments.text_or("breakdown", nullptr);
    const std::array<const char *, 6> columns{
        "cohort",   "depth",
        "people",   "CASE WHEN complete OR depth = 0 THEN people::float8 / size END",
        "complete", breakdown != nullptr ? report.labelled("label", breakdown) : "label"};
    SqlList output;
    for (int column = 0; column < std::min<int>(arguments.integer("columns"), columns.size()); ++column)
        output.add(columns[column]);
    return psprintf(R"(
        SELECT %s
        FROM (SELECT *, max(people) OVER (PARTITION BY label, cohort) AS size,
                     number + depth <= max(last_number) OVER () AS has_begun,
                     number + depth < max(open_number) OVER () AS complete
              FROM (SELECT c.labels[1]::timestamp AS cohort, c.labels[2] COLLATE "C" AS label, c.depth,
                           sum(c.amounts[1])::bigint AS people, max(c.amounts[2]) AS number,
                           max(c.amounts[3]) AS last_number, max(c.amounts[4]) AS open_number
                    FROM %s GROUP BY 1, 2, 3) AS cells) AS sized
        WHERE depth >= 0 AND has_begun
        ORDER BY sized.label, cohort, depth)",
                    output.text(), cells);
}

} // namespace feature_ext::journeys
