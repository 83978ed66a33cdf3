// The checks that a version passes once, when it is made. Versions that are stored already stay usable.
#pragma once

#include "serving/service.h"

namespace feature_ext::serving {

// Refuses the features that look ahead through stored results, and warns of those that read a table as it is
// today or the session's time zone, unless the contract accepts them.
void review_leaks(const Service &service, const ServiceVersion &definition);

// Calls `change`, which gives a derived dataset a new query. Raises an error if that makes a feature look
// ahead.
void review_change(Oid dataset, FunctionRef<void()> change);
// The same check for a view whose query is being replaced.
void review_new_query(Oid view, const Query *before, const Query *after);

// Refuses a contract whose options cannot have their effect.
void review_contract(const Service &service);

} // namespace feature_ext::serving
