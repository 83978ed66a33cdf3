// Limits the processes that the extension's plan nodes use.
#pragma once

namespace feature_ext::engine {

// Defines feature_ext.max_processes.
void define_process_limit();

// How many workers one of our nodes may plan, beside the leader.
int most_workers();

// Among how many processes the planner assumes the rows to be divided. PostgreSQL's own function is private.
double parallel_divisor(int workers);

} // namespace feature_ext::engine
