#pragma once

namespace feature_ext::citus {

// Does nothing on a server without Citus.
void install_hooks();

} // namespace feature_ext::citus
