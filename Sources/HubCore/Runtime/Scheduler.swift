/// Pending timers. Those due together fire in the order in which they were set.
final class Scheduler {
    struct Ticket: Comparable {
        let due: Duration
        let serial: Int

        static func < (a: Ticket, b: Ticket) -> Bool { (a.due, a.serial) < (b.due, b.serial) }
    }

    let clock: any HubClock
    /// Runs each action, so that the owner can do its bookkeeping around it.
    var perform: (() -> Void) -> Void = { $0() }
    /// Hears whose timer is about to fire.
    var noteOwner: (String) -> Void = { _ in }
    /// The timers, sorted with the soonest last, where removing it is cheap.
    private var pending: [(ticket: Ticket, action: () -> Void)] = []
    private var serial = 0

    init(clock: any HubClock) { self.clock = clock }

    var nextDue: Duration? { pending.last?.ticket.due }

    func add(at due: Duration, _ action: @escaping () -> Void) -> Ticket {
        serial += 1
        let ticket = Ticket(due: due, serial: serial)
        pending.insert((ticket, action), at: place(of: ticket))
        return ticket
    }

    func remove(_ ticket: Ticket) {
        let index = place(of: ticket)
        if index < pending.count, pending[index].ticket == ticket { pending.remove(at: index) }
    }

    /// Fires the timers that are due, for as long as `goesOn` allows.
    func fireDue(by time: Duration? = nil, while goesOn: () -> Bool = { true }) {
        let now = time ?? clock.uptime
        while let due = nextDue, due <= now, goesOn() { perform(pending.removeLast().action) }
    }

    private func place(of ticket: Ticket) -> Int {
        var low = 0
        var high = pending.count
        while low < high {
            let middle = (low + high) / 2
            if pending[middle].ticket > ticket { low = middle + 1 } else { high = middle }
        }
        return low
    }
}
