// Keeps tracked tables and derived datasets from becoming Citus tables.
#pragma once

namespace feature_ext::citus {

void install_guard();

} // namespace feature_ext::citus
