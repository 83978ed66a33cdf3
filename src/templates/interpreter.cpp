#include "templates/interpreter.h"

#include "pg/attempt.h"
#include "pg/memory.h"
#include "pg/scoped_value.h"

extern "C" {
#include <access/xact.h>
#include <executor/executor.h>
#include <executor/tstoreReceiver.h>
#include <nodes/makefuncs.h>
#include <tcop/dest.h>
#include <utils/builtins.h>
#include <utils/datum.h>
#include <utils/guc.h>
#include <utils/resowner.h>
#include <utils/snapmgr.h>
#include <utils/tuplestore.h>
}

namespace feature_ext::templates {
namespace {

using dialect::Step;
using dialect::Steps;
using Form = Command::Form;

Form form_of(const Step &step) {
    if (step.kind == Step::Kind::statement)
        return Form::statement;
    return step.kind == Step::Kind::assignment ? Form::value : Form::condition;
}

// Does the work in a temporary memory context. After an error, that context is freed with its parent.
template <typename Work>
void in_scratch_memory(const Work &work) {
    MemoryContext scratch = new_context(CurrentMemoryContext, "step of a script");
    {
        const MemoryScope scope(scratch);
        work();
    }
    MemoryContextDelete(scratch);
}

void check_steps(const Script &script, const Steps &steps, const Parameters *parameters) {
    for (const Step &step : steps) {
        if (!step.text.empty() && !script.has_inclusion(step.text))
            in_scratch_memory([&] { Command(script, step.text, form_of(step), parameters).check_syntax(); });
        check_steps(script, step.body, parameters);
        check_steps(script, step.handler, parameters);
    }
}

// A DestReceiver for the single value that the query of a SET or an IF returns.
struct ValueReceiver {
    ValueReceiver()
        : receiver{receive, start, [](DestReceiver *) {}, [](DestReceiver *) {}, DestNone},
          memory(CurrentMemoryContext) {}

    static ValueReceiver &of(DestReceiver *receiver) { return *reinterpret_cast<ValueReceiver *>(receiver); }

    static void start(DestReceiver *receiver, int /*operation*/, TupleDesc columns) {
        if (columns->natts != 1)
            ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                    errmsg("the query for a variable returned %d columns", columns->natts),
                    errhint("Select one column, and set one variable at a time."));
        const auto *column = TupleDescAttr(columns, 0);
        const MemoryScope scope(of(receiver).memory);
        of(receiver).value = makeNullConst(column->atttypid, column->atttypmod, column->attcollation);
    }

    static bool receive(TupleTableSlot *slot, DestReceiver *receiver) {
        if (std::exchange(of(receiver).has_row, true))
            ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
                    errmsg("the query for a variable or condition returned more than one row"),
                    errhint("Use an aggregate, or ORDER BY with LIMIT 1."));
        Const &value = *of(receiver).value;
        const Datum datum = slot_getattr(slot, 1, &value.constisnull);
        const MemoryScope scope(of(receiver).memory);
        if (!value.constisnull)
            value.constvalue = value.constlen == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(datum))
                                                    : datumCopy(datum, value.constbyval, value.constlen);
        return true;
    }

    // A string or NULL stays as it was written, and takes the type that each use needs.
    void forget_text_type() {
        if (value->consttype != TEXTOID)
            return;
        const Datum string = value->constisnull ? 0 : CStringGetDatum(TextDatumGetCString(value->constvalue));
        value = makeConst(UNKNOWNOID, -1, InvalidOid, -2, string, value->constisnull, false);
    }

    DestReceiver receiver; // must come first
    MemoryContext memory;
    Const *value = nullptr;
    bool has_row = false;
};

// The rows of a SELECT, kept until the block ends and it is known whether that SELECT was the last. They
// spill beyond work_mem, and outlast the table that they came from.
class SelectedRows {
public:
    // `owner` gets any temporary file, so it must outlast every subtransaction that the rows outlast.
    static SelectedRows *create(MemoryContext parent, ResourceOwner owner, TupleDesc columns);
    void destroy();

    DestReceiver *receiver() const { return receiver_; }
    void send_to(DestReceiver *client) const;

private:
    MemoryContext memory_;
    TupleDesc columns_;
    Tuplestorestate *rows_;
    DestReceiver *receiver_;
};

SelectedRows *SelectedRows::create(MemoryContext parent, ResourceOwner owner, TupleDesc columns) {
    MemoryContext memory = new_context(parent, "rows of a block");
    const MemoryScope scope(memory);
    auto *selected = make<SelectedRows>();
    selected->memory_ = memory;
    selected->columns_ = CreateTupleDescCopy(columns);
    with_value(CurrentResourceOwner, owner,
               [&] { selected->rows_ = tuplestore_begin_heap(false, false, work_mem); });
    selected->receiver_ = CreateDestReceiver(DestTuplestore);
    SetTuplestoreDestReceiverParams(selected->receiver_, selected->rows_, memory, true, nullptr, nullptr);
    return selected;
}

void SelectedRows::destroy() {
    tuplestore_end(rows_);
    MemoryContextDelete(memory_);
}

void SelectedRows::send_to(DestReceiver *client) const {
    TupleTableSlot *slot = MakeSingleTupleTableSlot(columns_, &TTSOpsMinimalTuple);
    client->rStartup(client, CMD_SELECT, columns_);
    while (tuplestore_gettupleslot(rows_, true, false, slot) && client->receiveSlot(slot, client))
        CHECK_FOR_INTERRUPTS();
    client->rShutdown(client);
    ExecDropSingleTupleTableSlot(slot);
}

// A handler that does nothing would otherwise hide every failure.
void warn_of(const ErrorData &error) {
    ereport(WARNING, errcode(error.sqlerrcode), errmsg("the block was undone: %s", error.message),
            error.detail != nullptr ? errdetail_internal("%s", error.detail) : 0,
            error.hint != nullptr ? errhint("%s", error.hint) : 0,
            error.context != nullptr ? errcontext("%s", error.context) : 0);
}

class Interpreter {
public:
    Interpreter(const Script &script, const Parameters *parameters, const pg_uuid_t *template_id,
                DestReceiver *client)
        : script_(script), parameters_(parameters), client_(client),
          last_run_(script, template_id, parameters) {}

    RunResult run() {
        in_scratch_memory([&] {
            Variables variables(nullptr);
            run_with_own_settings(script_.steps(), variables);
        });
        last_run_.finish(effects_.progress, caught_);
        if (rows_ != nullptr) {
            rows_->send_to(client_);
            rows_->destroy();
        }
        return {effects_.written.value_or(effects_.selected.value_or(0)), caught_, effects_.selected};
    }

private:
    // What a failure undoes along with the body's writes.
    struct Effects {
        std::optional<uint64> written;
        std::optional<uint64> selected;
        LastRun::Progress progress;
    };

    void run_with_own_settings(const Steps &steps, Variables &variables) {
        const int level = NewGUCNestLevel();
        run_steps(steps, variables);
        AtEOXact_GUC(false, level);
    }

    void run_steps(const Steps &steps, Variables &variables) {
        check_stack_depth();
        for (const Step &step : steps) {
            CHECK_FOR_INTERRUPTS();
            in_scratch_memory([&] { run_step(step, variables); });
        }
    }

    void run_step(const Step &step, Variables &variables) {
        if (step.kind == Step::Kind::statement) {
            run_as_user(step, variables, nullptr);
        } else if (step.kind == Step::Kind::assignment) {
            variables.set(step.variable, evaluate(step, variables));
        } else if (step.kind == Step::Kind::block) {
            run_block(step, variables);
        } else {
            const auto branch = std::ranges::find_if(step.body, [&](const Step &one) {
                return one.text.empty() || DatumGetBool(evaluate(one, variables).constvalue);
            });
            for (auto other = step.body.begin(); other != step.body.end(); ++other) {
                if (other != branch)
                    last_run_.note_skipped(other->body, effects_.progress);
            }
            if (branch != step.body.end())
                run_steps(branch->body, variables);
        }
    }

    void run_block(const Step &block, Variables &outer) {
        Variables variables(&outer);
        const int depth = depth_++;
        if (!block.has_handler) {
            run_with_own_settings(block.body, variables);
        } else if (ErrorData *error = attempt_body(block, variables)) {
            warn_of(*error);
            depth_ = depth + 1;
            last_run_.note_skipped(block.body, effects_.progress);
            const LastRun::Progress progress = effects_.progress;
            run_with_own_settings(block.handler, variables);
            // The run has failed, so what its handler read will be read again.
            if (depth == 0) {
                caught_ = caught_ != nullptr ? caught_ : error;
                effects_.progress = progress;
            }
        }
        depth_ = depth;
    }

    ErrorData *attempt_body(const Step &block, Variables &variables) {
        const Effects before = effects_;
        SelectedRows *earlier_rows = std::exchange(rows_, nullptr);
        ErrorData *error = attempt(memory_, [&] { run_with_own_settings(block.body, variables); });
        if (error != nullptr)
            effects_ = before;
        if (error != nullptr || rows_ == nullptr)
            keep_rows(earlier_rows);
        else if (earlier_rows != nullptr)
            earlier_rows->destroy();
        if (error != nullptr && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
            ReThrowError(error);
        return error;
    }

    const Const &evaluate(const Step &step, const Variables &variables) {
        ValueReceiver receiver;
        run_as_user(step, variables, &receiver);
        if (receiver.value == nullptr)
            ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                    errmsg("the statement for variable %s returns nothing",
                           pnstrdup(step.variable.data(), step.variable.size())),
                    errhint("Give a SELECT without INTO, or an expression."));
        return *receiver.value;
    }

    void run_as_user(const Step &step, const Variables &variables, ValueReceiver *value_receiver) {
        Command command(script_, step.text, form_of(step), parameters_);
        PushActiveSnapshot(GetTransactionSnapshot());
        const List *plans = command.plan(variables, last_run_);
        PopActiveSnapshot();
        for (PlannedStmt *plan : each<PlannedStmt>(plans)) {
            const bool is_select = plan->canSetTag && plan->commandType == CMD_SELECT;
            const bool gives_value = is_select && value_receiver != nullptr;
            DestReceiver *destination = gives_value ? &value_receiver->receiver : None_Receiver;
            if (is_select && !gives_value && client_ != nullptr) {
                keep_rows(
                    SelectedRows::create(memory_, owner_, ExecCleanTypeFromTL(plan->planTree->targetlist)));
                destination = rows_->receiver();
            }
            const QueryCompletion completion = command.execute(plan, destination);
            if (gives_value && command.is_literal())
                value_receiver->forget_text_type();

            // CREATE TABLE AS reads nothing WITH NO DATA, or if IF NOT EXISTS finds the table.
            const bool makes_table =
                plan->utilityStmt != nullptr && IsA(plan->utilityStmt, CreateTableAsStmt);
            const bool fills_table = makes_table && completion.commandTag == CMDTAG_SELECT;
            if (!makes_table || fills_table)
                last_run_.note_reads(step,
                                     gives_value ? effects_.progress.looked_at : effects_.progress.read);
            if (is_select && !gives_value)
                effects_.selected = completion.nprocessed;
            else if (!is_select && plan->canSetTag &&
                     (plan->utilityStmt == nullptr || fills_table || IsA(plan->utilityStmt, CopyStmt)))
                effects_.written = effects_.written.value_or(0) + completion.nprocessed;
        }
    }

    void keep_rows(SelectedRows *rows) {
        if (SelectedRows *old = std::exchange(rows_, rows))
            old->destroy();
    }

    const Script &script_;
    const Parameters *parameters_;
    DestReceiver *client_;
    MemoryContext memory_ = CurrentMemoryContext;
    ResourceOwner owner_ = CurrentResourceOwner;
    LastRun last_run_;
    int depth_ = 0; // of blocks
    Effects effects_;
    SelectedRows *rows_ = nullptr; // of the last SELECT
    ErrorData *caught_ = nullptr;
};

} // namespace

void check_script(const Script &script, const Parameters *parameters) {
    Assert(parameters == nullptr || parameters->must_be_used == nullptr || parameters->used != nullptr);
    check_steps(script, script.steps(), parameters);
    // An included template that is not saved yet may use any parameter.
    if (parameters != nullptr && parameters->must_be_used != nullptr &&
        !script.has_inclusion(script.spliced()))
        refuse_unused_parameters(parameters->must_be_used, *parameters->used, script.text().reading.dialect);
}

RunResult run_script(const Script &script, const Parameters *parameters, const pg_uuid_t *template_id,
                     DestReceiver *client) {
    check_script(script, parameters);
    CommandCounterIncrement();
    // The interpreter is not on the stack, because the longjmp of a failed block could lose changes to a
    // local variable.
    return make<Interpreter>(script, parameters, template_id, client)->run();
}

} // namespace feature_ext::templates
