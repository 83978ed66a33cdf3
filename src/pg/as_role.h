// Working with another role's rights.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <utils/guc.h>
}

namespace feature_ext {

// Does the work as the role, in a security-restricted operation, as VACUUM does for a table's owner. So code
// that the role controls cannot change the session. After an error, the abort of the transaction or
// subtransaction restores the user and the settings.
template <typename Work>
void run_restricted_as(Oid role, const Work &work) {
    Oid user = InvalidOid;
    int restrictions = 0;
    GetUserIdAndSecContext(&user, &restrictions);
    SetUserIdAndSecContext(role, restrictions | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
    const int settings_level = NewGUCNestLevel();
    work();
    AtEOXact_GUC(false, settings_level);
    SetUserIdAndSecContext(user, restrictions);
}

} // namespace feature_ext
