import HubCore
import Services

/// The web routes on which the master sends a test, and sees what has become of it.
final class NotifierRoutes {
    var notifiers: [String: (outbox: Outbox, person: String?)] = [:]

    init(hub: Context) {
        hub.services.provide(
            WebRoute("GET", "/api/notifiers", for: .master) { [unowned self] _ in
                let rows = notifiers.sorted(by: \.key).map { name, notifier -> JSON in
                    [
                        "name": .string(name), "person": JSON(notifier.person), "waiting": JSON(notifier.outbox.count),
                        "problem": JSON(notifier.outbox.problem ?? notifier.outbox.lastLoss),
                    ]
                }
                return WebResponse(.ok(["notifiers": .array(rows)]))
            })
        hub.services.provide(
            WebRoute("POST", "/api/notifiers/*", for: .master) { [unowned self] request in
                _ = try request.json()
                guard let outbox = notifiers[request.lastLevel]?.outbox else {
                    throw Reply.refused("not_found", "There is no such notifier.")
                }
                outbox.add(.test)
                return WebResponse(.ok)
            })
    }
}

extension Notice {
    static var test: Notice { Notice("message", "This is a test.") }
}
