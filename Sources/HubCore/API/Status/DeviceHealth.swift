/// Tells the log when a device stops working or works again, and tries again meanwhile.
package final class DeviceHealth {
    private static let retryInterval = Duration.seconds(5)

    private let subject: String
    private let hub: Context
    private let retry: HubTimer
    private var failure: Failure?

    private var name: String { "\(hub.owner).\(subject)" }

    package init(_ subject: String, hub: Context) {
        self.subject = subject
        self.hub = hub
        retry = hub.timer()
    }

    package func failed(_ new: Failure, retrying action: @escaping () -> Void) {
        if exchange(&failure, with: new) != new { hub.log("\(subject) does not work: \(new). The hub keeps trying.") }
        hub.hub.vitals.problems[name] = "\(subject) does not work: \(new)"
        retry.start(after: Self.retryInterval, action)
    }

    package func recovered() {
        retry.cancel()
        hub.hub.vitals.problems[name] = nil
        if exchange(&failure, with: nil) != nil { hub.log("\(subject) works again.") }
    }
}
