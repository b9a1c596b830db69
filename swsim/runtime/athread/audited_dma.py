"""A CPE's transfers in an audited run, where each stays marked until the program has waited for it.

So the interpreter stops at every use of its buffer or its reply word, even one that this timing
happens to make safe.
"""

from swsim.hardware.audit import Auditor
from swsim.isa import scheduler, state
from swsim.isa.instructions import ZERO
from swsim.isa.state import MARK_SHIFT
from swsim.runtime.athread.cpe_thread import CpeThread, Pending
from swsim.runtime.athread.reply_waits import leaving_values
from swsim.runtime.athread.transfers import mark_afresh


def serve_access(thread: CpeThread, auditor: Auditor, size_bytes: int, writes: bool) -> bool:
    """At a stop for a marked word. False if the access is one that any run would stop at."""
    address: int = thread.context.address

    def overlaps(start: int, end: int) -> bool:
        return start < address + size_bytes and address < end

    def uses_buffer(each: Pending) -> bool:
        return overlaps(each.start, each.end) and (writes or not each.is_put)

    unseen = [*thread.unconfirmed, *thread.under_way]
    replying = [x for x in unseen if overlaps(x.reply >> MARK_SHIFT << MARK_SHIFT, x.reply + 4)]
    if not replying and any(map(uses_buffer, thread.under_way)):
        return False
    lucky = next(iter(replying or filter(uses_buffer, thread.unconfirmed)))
    target, record = thread.instruction.d, thread.code.records[thread.number]
    thread.set_time(
        target, 0 if target == ZERO else 2 * thread.context.cycle + int(record["latency"])
    )
    if writes:
        scheduler.finish_access(thread.address, thread.context.ldm + address)
        auditor.outrun(thread.core, lucky.request, "dma")
        if replying:  # It may also wipe out the reply.
            auditor.outrun(thread.core, lucky.request, "after_dma")
    elif replying:
        _read_reply(thread, auditor, replying)
    elif target != ZERO:  # Only a use of the value is wrong.
        thread.local["spoiled", target] = lucky
        thread.set_time(target, state.SPOILED)
    return True


def _read_reply(thread: CpeThread, auditor: Auditor, replying: list[Pending]) -> None:
    landed = sum(each in thread.unconfirmed for each in replying)
    lowest = thread[thread.instruction.d] - landed
    is_whole_word = {each.reply for each in replying} == {thread.context.address}
    values = range(lowest, lowest + len(replying) + 1)
    leaves = leaving_values(thread, values) if is_whole_word else None
    if leaves is None:
        auditor.doubt(thread.core, "it polls a reply word")
    elif leaves != sorted(leaves):  # It waits for a value that a later transfer takes away.
        auditor.outrun(thread.core, replying[-1].request, "after_dma")
    if leaves is not None and not leaves[landed]:
        return
    if seen := landed if leaves is None else leaves.index(True):
        last = replying[seen - 1]
        auditor.confirm(thread.core, last.request)
        place = thread.unconfirmed.index(last) + 1
        done, thread.unconfirmed = thread.unconfirmed[:place], thread.unconfirmed[place:]
        mark_afresh(thread, done)
