// A mark is the snapshot up to which a template has read a table. It records the parameters of the run that
// set it, since a run with other values may have wanted rows that this one left out.
#pragma once

#include "templates/parameters.h"

#include <optional>

extern "C" {
#include <utils/uuid.h>
}

namespace feature_ext::templates {

// The marks that belong to one run's values. The template must be locked.
class TemplateMarks {
public:
    TemplateMarks(const pg_uuid_t &template_id, const UsedParameters &used);

    // The mark for a table, or nullopt before the first run. Raises an error if the mark was set with other
    // values.
    std::optional<int64> find(Oid table) const;

    // Moves the mark for a table. Raises an error unless it is still at `from`.
    void move(Oid table, std::optional<int64> from, int64 to) const;

private:
    pg_uuid_t template_id_;
    Jsonb *key_;        // the values of the parameters that the template keeps a mark per
    Jsonb *parameters_; // the values of all that it does not ignore
};

// Sets which parameters get a mark for each value, and which may vary under one mark. Both are lists of char
// *.
void set_mark_parameters(const pg_uuid_t &template_id, const List *per, const List *ignored);

// Deletes the template's marks, so that its next run reads its tables from the start.
void forget_marks(const pg_uuid_t &template_id);
// Deletes only the marks that were set with these values of parameters.
void forget_marks(const pg_uuid_t &template_id, Jsonb *values);

} // namespace feature_ext::templates
