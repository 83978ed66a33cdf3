// The filters in feature_ext.stored_filters. To change a data view's definition would make its readers wait,
// so a filter is saved here instead.
//
// A filter that the data view's owner saved is every reader's. It moves into the definition when the view is
// next replaced. Anybody else's has "personal": true, is seen only by that role, and stays here.
#pragma once

#include "journeys/json.h"

namespace feature_ext::journeys {

// The definition, with the view's shared filters added.
Json with_shared_filters(Oid view, const Json &definition);
// The definition, with the current user's personal filters added. The result must not be saved as a
// definition.
Json with_personal_filters(Oid view, const Json &definition);
bool is_personal(const Json &filter);

// Waits for other transactions that save the current user's filters, or the shared ones.
void lock_filters(Oid view, bool personal);
// Stores a filter, replacing any that has the same id.
void store_filter(Oid view, const Json &filter);
void delete_filter(Oid view, const Json &filter);

// Moves the personal filters to the view's replacement, which may be the view itself. It deletes the shared
// ones, which the replacement's definition must hold.
void pass_filters_on(Oid view, Oid replacement);
// Deletes the filters of a dropped view. If `name`, its qualified name, is given, the personal ones are kept
// instead, for a new data view of that name and owner.
void release_filters(Oid view, const char *name, Oid owner);
// Gives a new data view the filters that release_filters kept for it.
void adopt_filters(Oid view);

} // namespace feature_ext::journeys
