#include "pg/privileges.h"

extern "C" {
#include <catalog/objectaccess.h>
#include <catalog/pg_proc.h>
#include <utils/acl.h>
#include <utils/lsyscache.h>
}

namespace feature_ext {

void check_execute_privilege(Oid function, Oid role) {
#if PG_VERSION_NUM >= 160000
    const AclResult result = object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE);
#else
    const AclResult result = pg_proc_aclcheck(function, role, ACL_EXECUTE);
#endif
    if (result != ACLCHECK_OK)
        aclcheck_error(result, OBJECT_FUNCTION, get_func_name(function));
    InvokeFunctionExecuteHook(function);
}

} // namespace feature_ext
