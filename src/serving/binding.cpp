// How a service reads a request: whether it is an event, of which table, and which fields go to each view.
#include "pg/names.h"
#include "pg/sql_text.h"
#include "serving/service.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

int find_field(std::span<const RequestField> fields, const char *name) {
    auto found = std::ranges::find_if(fields, [name](const RequestField &field) {
        return field.name != nullptr && strcmp(field.name, name) == 0;
    });
    if (found == fields.end())
        found = std::ranges::find_if(
            fields, [name](const RequestField &field) { return same_name(field.name, name); });
    return found != fields.end() ? static_cast<int>(found - fields.begin()) : Binding::absent;
}

bool is_among(const char *name, FieldNames names) {
    return std::ranges::any_of(names, [name](const char *other) { return same_name(name, other); });
}

// Whether a field of this name is more than a key or time of the part, and so makes an event of a request.
bool makes_event(const ServicePart &part, const char *name) {
    const int at = find_field(part.view.fields(), name);
    return (at != Binding::absent && part.view.fields()[at].makes_event) || is_among(name, part.lost_fields);
}

bool is_required(const RequestField &field, RequestMode mode) {
    if (field.name == nullptr || field.is_added)
        return false;
    return mode == RequestMode::lookup ? field.is_lookup_key
                                       : field.is_key || (field.is_read && mode == RequestMode::event);
}

// For each field, its position among the request's names, or Binding::absent.
Vector<int> positions_of(std::span<const RequestField> fields, FieldNames names, const char *service) {
    Vector<int> given(fields.size(), Binding::absent);
    for (int position = 0; position < std::ssize(names); position++) {
        const int at = find_field(fields, names[position]);
        if (at != Binding::absent && std::exchange(given[at], position) != Binding::absent)
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                    errmsg("a request to feature service \"%s\" has the field \"%s\" twice", service,
                           fields[at].name));
    }
    return given;
}

// A field that the binding's mode needs and the request lacks, or null.
const RequestField *missing_field(const ServicePart &part, const Binding &binding) {
    for (size_t at = 0; const RequestField &field : part.view.fields()) {
        if (binding.sources[at++] == Binding::absent && is_required(field, binding.mode))
            return &field;
    }
    return nullptr;
}

// Whether the request has a value that would otherwise come from a stored row.
bool gives_value(const ServicePart &part, const Binding &binding) {
    for (size_t at = 0; const RequestField &field : part.view.fields()) {
        if (binding.sources[at++] != Binding::absent && field.is_read && field.makes_event &&
            !field.is_lookup_key)
            return true;
    }
    return false;
}

} // namespace

bool Service::has_field(const char *name) const {
    return std::ranges::any_of(parts_, [name](const ServicePart &part) {
        return find_field(part.view.fields(), name) != Binding::absent || is_among(name, part.lost_fields);
    });
}

const char *Service::field_names() const {
    List *names = NIL;
    for (const ServicePart &part : parts_) {
        for (const RequestField &field : part.view.fields()) {
            if (field.name != nullptr && !field.is_added)
                names = list_append_unique(names, makeString(pstrdup(field.name)));
        }
    }
    return sql_list(each<String>(names), std::mem_fn(&String::sval));
}

bool Service::sees_stored_events(Oid table) const {
    return std::ranges::any_of(parts_, [table](const ServicePart &part) {
        return part.view.table() == table && part.view.has_instants();
    });
}

const ServicePart &Service::event_part() const {
    const auto found = std::ranges::find(parts_, contract_.event_table,
                                         [](const ServicePart &part) { return part.view.table(); });
    Assert(found != parts_.end());
    return *found;
}

// The table of which a request with these names is an event, or InvalidOid for an instant. The result is
// empty if the names point to several tables.
std::optional<Oid> Service::event_table_of(FieldNames names, std::optional<RequestKind> kind) const {
    if (kind)
        return kind == RequestKind::instant ? InvalidOid : contract_.event_table;
    const ServicePart &main = event_part();
    Oid table = InvalidOid;
    for (const char *name : names) {
        const bool is_of_main = makes_event(main, name);
        for (const ServicePart &part : parts_) {
            const bool claims = is_of_main ? &part == &main
                                           : !contract_.is_event_table_named && part.view.has_instants() &&
                                                 makes_event(part, name);
            if (claims && OidIsValid(table) && table != part.view.table())
                return std::nullopt;
            table = claims ? part.view.table() : table;
        }
    }
    const bool has_only_keys =
        main.lost_fields.empty() && std::ranges::none_of(main.view.fields(), &RequestField::makes_event);
    return !OidIsValid(table) && has_only_keys ? contract_.event_table : table;
}

Binding Service::bind_part(const ServicePart &part, FieldNames names, Oid event_table, bool has_kind) const {
    const std::span<const RequestField> fields = part.view.fields();
    const Vector<int> given = positions_of(fields, names, name_);
    const auto with = [&](RequestMode mode, const auto &takes) {
        Binding binding{given, mode};
        for (size_t at = 0; at < fields.size(); at++) {
            if (given[at] != Binding::absent &&
                (!takes(fields[at]) || (fields[at].is_added && !fields[at].is_read)))
                binding.sources[at] = Binding::absent;
        }
        return binding;
    };
    const auto any = [](const RequestField & /*field*/) { return true; };
    const auto keys = [](const RequestField &field) { return !field.makes_event && !field.is_added; };

    const bool has_event = part.view.table() == event_table;
    if (has_event && (has_kind || part.view.has_instants()))
        return with(RequestMode::event, any);
    if (part.view.has_instants())
        return with(RequestMode::instant, keys);

    // A view with no time computes its features from the request if it can, and else from a stored row.
    const Binding lookup =
        with(RequestMode::lookup, [](const RequestField &field) { return field.is_lookup_key; });
    const bool can_look_up = part.view.has_lookup() && missing_field(part, lookup) == nullptr;
    Binding direct = with(RequestMode::event, [&](const RequestField &field) {
        const auto is_of_event = [&](const ServicePart &other) {
            return other.view.table() == event_table && makes_event(other, field.name);
        };
        return keys(field) ||
               (!has_kind && (has_event || !can_look_up || std::ranges::none_of(parts_, is_of_event)));
    });
    if (missing_field(part, direct) == nullptr || !part.view.has_lookup())
        return direct;
    return has_kind || (can_look_up && !gives_value(part, direct)) ? lookup : direct;
}

const char *Service::event_field(Oid table, FieldNames names) const {
    for (const ServicePart &part : parts_) {
        for (const char *name : part.view.table() == table ? names : FieldNames()) {
            if (makes_event(part, name))
                return name;
        }
    }
    return nullptr;
}

void Service::refuse_missing(const ServicePart &part, const RequestField &field, FieldNames names,
                             bool has_kind, bool is_training) const {
    const char *cause = event_field(part.view.table(), names);
    const bool is_guessed_event = !field.is_key && !has_kind && part.view.has_instants() && cause != nullptr;
    const bool is_foreign = find_field(event_part().view.fields(), field.name) == Binding::absent;
    const char *hint = nullptr;
    if (!part.view.has_instants() && !part.view.has_lookup() && !field.is_key)
        hint = "To read it from a stored row, give the table a primary key, or create the service with keys.";
    else if (is_foreign && (field.is_key || field.is_lookup_key))
        hint = "If another field has the same value, create the service with aliases.";
    else if (is_training && field.is_key && cause != nullptr)
        hint = "To name stored events by their primary key, add kind => 'stored'.";
    else if (is_training && is_guessed_event)
        hint = psprintf("If \"%s\" is only a column of the labels, add kind => 'instant'.", cause);
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("a request to feature service \"%s\" lacks the field \"%s\"", name_, field.name),
            is_guessed_event
                ? errdetail("It has \"%s\", so it is an event, and needs each column that the features read.",
                            cause)
                : 0,
            hint != nullptr ? errhint("%s", hint) : 0);
}

BoundRequest Service::bind_request(FieldNames names, std::optional<RequestKind> kind,
                                   bool is_training) const {
    kind = kind ? kind : contract_.kind;
    const std::optional<Oid> event_table = event_table_of(names, kind);
    if (!event_table)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("a request to feature service \"%s\" could be an event of several tables", name_),
                is_training
                    ? errhint("Add kind => 'instant' if their columns are labels, or else kind => 'event' or "
                              "kind => 'stored'.")
                    : errhint("Create a version with event_table, or leave out the other tables' columns."));
    BoundRequest bound{*event_table, {}};
    for (const ServicePart &part : parts_) {
        const Binding &binding =
            bound.bindings.emplace_back(bind_part(part, names, *event_table, kind.has_value()));
        if (const RequestField *field = missing_field(part, binding))
            refuse_missing(part, *field, names, kind.has_value(), is_training);
    }
    return bound;
}

void Service::refuse_added_fields(FieldNames names) const {
    const ServicePart &part = event_part();
    for (const RequestField &field : part.view.fields()) {
        if (!contract_.kind && field.is_added && part.view.has_instants() && is_among(field.name, names))
            ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                    errmsg("a request to feature service \"%s\" could be an event or an instant", name_),
                    errdetail("Besides keys and time it has only \"%s\", which is newer than this version.",
                              field.name),
                    errhint("Create a version with kind."));
    }
}

// As event_table_of, but the result is also empty if the request lacks a field.
std::optional<Oid> Service::event_table_if_complete(FieldNames names) const {
    const std::optional<Oid> table = event_table_of(names, contract_.kind);
    const auto is_complete = [&](const ServicePart &part) {
        return missing_field(part, bind_part(part, names, *table, contract_.kind.has_value())) == nullptr;
    };
    return table && std::ranges::all_of(parts_, is_complete) ? table : std::nullopt;
}

// Adds the fields that a request of this mode must have.
void Service::add_required_names(RequestMode mode, Vector<const char *> &names) const {
    for (const ServicePart &part : parts_) {
        const RequestMode own =
            mode == RequestMode::instant && part.view.has_lookup() ? RequestMode::lookup : mode;
        for (const RequestField &field : part.view.fields()) {
            if (is_required(field, own) && !is_among(field.name, names))
                names.push_back(field.name);
        }
    }
}

// Those of an accepted request's names that the service would ask for if the request had only its keys.
Vector<const char *> Service::indispensable_names(FieldNames names) const {
    Vector<const char *> needed;
    add_required_names(RequestMode::instant, needed);
    std::erase_if(needed, [names](const char *name) { return !is_among(name, names); });
    for (size_t before = SIZE_MAX; std::exchange(before, needed.size()) != needed.size();) {
        const Oid table = event_table_of(needed, std::nullopt).value_or(InvalidOid);
        for (const ServicePart &part : parts_) {
            const RequestField *field = missing_field(part, bind_part(part, needed, table, false));
            if (field != nullptr && !is_among(field->name, needed))
                needed.push_back(field->name);
        }
    }
    return needed;
}

void Service::refuse_possible_labels(FieldNames names, const BoundRequest &bound) const {
    const Vector<const char *> needed = indispensable_names(names);
    for (auto binding = bound.bindings.begin(); const ServicePart &part : parts_) {
        const List *columns = binding->mode == RequestMode::event ? part.view.columns_in_own_features() : NIL;
        for (int at = 0; at < list_length(columns); at++) {
            const int index = list_nth_int(columns, at) - 1;
            const int source = binding->sources[index];
            if (source != Binding::absent && part.view.fields()[index].makes_event &&
                !is_among(names[source], needed))
                ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                        errmsg("column \"%s\" of the requests could be a label or a field of an event",
                               names[source]),
                        errdetail("As a field of \"%s\", it would enter the features of its own row.",
                                  get_rel_name(part.view.table())),
                        errhint("Add kind => 'instant' if it is a label, kind => 'event' for new events, or "
                                "kind => 'stored' for events that the table has."));
        }
        ++binding;
    }
}

void Service::refuse_other_binding(const Service &other) const {
    // The smallest requests that both versions may accept: with all keys, and the fields of either's events.
    for (const auto &[own_mode, other_mode] : {std::pair{RequestMode::instant, RequestMode::instant},
                                               {RequestMode::instant, RequestMode::event},
                                               {RequestMode::event, RequestMode::instant},
                                               {RequestMode::event, RequestMode::event}}) {
        Vector<const char *> names;
        add_required_names(RequestMode::instant, names);
        other.add_required_names(RequestMode::instant, names);
        add_required_names(own_mode, names);
        other.add_required_names(other_mode, names);
        const std::optional<Oid> own = event_table_if_complete(names);
        const std::optional<Oid> others = other.event_table_if_complete(names);
        if (!own || !others || own == others)
            continue;
        for (const Oid table : {*own, *others}) {
            if (!sees_stored_events(table) || !other.sees_stored_events(table))
                continue;
            ereport(
                ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
                errmsg("the new version of feature service \"%s\" would read a request otherwise than the "
                       "default version does",
                       name_),
                errdetail("A request with the fields %s is an event of \"%s\" only in the %s version.",
                          sql_list(names, std::identity()), get_rel_name(table),
                          table == *own ? "new" : "default"),
                errhint("Add kind => 'event' or kind => 'instant'."));
        }
    }
}

void Service::check_times(const ServicePart &part, RequestMode mode,
                          std::span<const NullableDatum> fields) const {
    for (size_t at = 0; const RequestField &field : part.view.fields()) {
        if (fields[at++].isnull && (mode == RequestMode::lookup ? field.is_lookup_time() : field.is_time))
            ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                    errmsg("the time \"%s\" of a request to feature service \"%s\" cannot be null",
                           field.name, name_));
    }
}

} // namespace feature_ext::serving
