// Saves a changed definition by replacing its view. Writing the view's query also checks the definition.
#pragma once

#include "journeys/catalog/dataview.h"
#include "pg/function_ref.h"

namespace feature_ext::journeys {

// These find a definition, change it and save it. With `may_repeat` they first try the change under a
// reader's lock, and save nothing if it changes nothing. So `change` may run twice, and must alter only its
// argument. Changing a connection also rewrites its data views.
void change_dataview(const char *id, bool may_repeat, FunctionRef<void(DataView &)> change);
void change_connection(const char *name, bool may_repeat, FunctionRef<void(Connection &)> change);

// As change_dataview, for a change to one filter, which may be one of the current user's own. No reader
// waits, unless it drops a shared filter or changes one that applies to every report.
void change_filter(const char *id, FunctionRef<void(DataView &)> change);

// Whether the filters that the current user saves are every reader's.
bool saves_shared_filters(Oid view);

} // namespace feature_ext::journeys
