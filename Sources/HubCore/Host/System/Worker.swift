/// Runs blocking work on threads, and hands each result back on the loop.
final class Worker {
    private let inbox = Inbox<(ticket: Int, value: any Sendable)>()
    private var waiting: [Int: (any Sendable) -> Void] = [:]
    private var tickets = 0

    var descriptor: Int32 { inbox.descriptor }

    func run<Value: Sendable>(
        _ work: @escaping @Sendable () throws(Failure) -> Value, then finish: @escaping (Result<Value, Failure>) -> Void
    ) {
        tickets += 1
        waiting[tickets] = { ($0 as? Result<Value, Failure>).map(finish) }
        let post = { @Sendable [inbox, ticket = tickets] (result: Result<Value, Failure>) in
            inbox.post((ticket, result))
        }
        if !OS.runOnThread({ post(Result(catching: work)) }) {
            post(.failure(Failure("the system has no thread to spare")))
        }
    }

    func deliverResults() {
        for (ticket, value) in inbox.takeAll() {
            waiting.removeValue(forKey: ticket)?(value)
        }
    }
}
