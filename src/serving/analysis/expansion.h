// Replaces views and WITH references by their queries, so that the analysis has a single tree to walk.
#pragma once

#include "pg/function_ref.h"
#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

// Whether to expand a view. `is_first` says that it gives the rows of the outermost query.
using ViewChoice = FunctionRef<bool(Oid view, bool is_first)>;

// Expands the chosen views, and each WITH query that is not recursive. What such a view reads then needs the
// rights of the user who runs the query. Returns the views, whose own privileges the caller must check.
List *expand(Query *query, const ViewChoice &is_chosen);

enum class Datasets { kept, expanded };

// Expands every view, and perhaps every derived dataset and materialized view. The result is for reading
// only.
Query *fully_expanded(Query *query, Datasets datasets);

// During the work, these functions take `query` for the view's query. The catalog cannot show both queries of
// a view that is being replaced.
void with_view_query(Oid view, const Query *query, FunctionRef<void()> work);

// Gives the analysed query of a derived dataset, or null for any other table. src/datasets sets this pointer,
// because serving may not include that layer.
extern Query *(*query_of_dataset)(Oid table);

} // namespace feature_ext::serving
