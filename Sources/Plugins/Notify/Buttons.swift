import FoundationEssentials
import HubCore
import Sealing
import Services
import Signals

/// The buttons that notifications have carried, each good for one tap.
final class Buttons {
    enum Deed: Codable, Equatable {
        case command(String, entity: String, door: String)
        /// An answer for automations. `data` is the JSON of the event's members.
        case answer(data: String)

        var door: String? { if case .command(_, _, let door) = self { door } else { nil } }
        var opens: Bool { if case .command("open_cover", _, _) = self { true } else { false } }
        var closes: Bool { if case .command("close_cover", _, _) = self { true } else { false } }
    }

    /// A button that was sent. It is stored under a hash of its token.
    struct Button: Codable, Equatable {
        let title: String
        let deed: Deed
        let notifier: String
        let person: String?
        let made: Date
        let ends: Date
        /// Why the button is no longer good, as a clause.
        var spent: String?
        /// Whether a late tap has been reported. That happens once, so that whoever has the token cannot fill the
        /// journal.
        var wasRefused = false
    }

    static let path = "/api/buttons/"
    private static let most = 500

    /// For each notifier's name, a function that sends it a word on a tap that came to nothing.
    var replies: [String: (String) -> Void] = [:]
    private let hub: Context
    private let table: StoredTable<Button>

    /// The web server's address, or nil if there is no web server to take the taps.
    var address: String? {
        hub.services.all(WebAddress.self).first.map { $0.url.hasSuffix("/") ? String($0.url.dropLast()) : $0.url }
    }

    init(hub: Context) {
        self.hub = hub
        table = hub.storage.table("sent")
        hub.services.provide(
            WebRoute(nil, Self.path + "*", for: .anySite) { [unowned self] in ButtonPage.answer($0, buttons: self) })
        hub.onStart { [self] in
            if hub.lifecycle.occasion == .restore {
                spend(because: "the hub has been restored from a backup") { _ in true }
            }
        }
        hub.clock.onStep { [self] in
            spend(because: "the hub's clock has been changed since", evenIfOver: true) { _ in true }
        }
        // Close and Hold were about the opening that has just ended. A Hold would otherwise keep the next one open.
        hub.signals.on(DoorClosed.self, about: "+") { [self] _, door in
            spend(because: "the door has closed since") { $0.deed.door == String(door) && !$0.deed.opens }
        }
        hub.signals.on(DoorReport.self, about: "+") { [self] report, door in
            // Whoever taps Close is not looking at the door, and relies on the hub to see it.
            if report.state == "unknown" {
                spend(because: "the hub has lost sight of the door since") {
                    $0.deed.door == String(door) && $0.deed.closes
                }
            }
            // The person has been let in another way, and a tap would open the door again behind them.
            guard ["opening", "closing"].contains(report.state) else { return }
            spend(because: "the door has moved since") { $0.deed.door == String(door) && $0.deed.opens }
        }
    }

    /// Returns the address to which a tap is posted.
    func make(_ title: String, _ deed: Deed, for lifetime: Duration, notifier: String, person: String?) -> String? {
        guard let address else { return nil }
        let now = hub.now.date
        for (key, _) in table.rows.sorted(by: \.value.ends).dropLast(Self.most - 1) { table.force(nil, as: key) }
        let token = Data(hub.randomBytes(24)).base64EncodedString().replacing("+", with: "-").replacing("/", with: "_")
        let button = Button(
            title: title, deed: deed, notifier: notifier, person: person, made: now, ends: now + lifetime.seconds)
        table.force(button, as: fingerprint(token))
        return address + Self.path + token
    }

    /// The button, if a tap on it would count. It changes nothing.
    func look(at token: String) throws(Reply) -> Button {
        guard let button = table.rows[fingerprint(token)], replies[button.notifier] != nil else {
            throw .refused("not_found", "The hub does not know this button.")
        }
        // By a clock that stood still through a power cut, an old button would look fresh.
        let isInTime = (button.made - 60...button.ends).contains(hub.now.date) && !hub.clock.isUnset
        let lifetime = Duration.seconds(button.ends.timeIntervalSince(button.made)).spoken
        if let cause = button.spent ?? (isInTime ? nil : "it came too late, since the button was good for \(lifetime)")
        {
            throw .refused("too_late", "The tap on \(button.title) did nothing: \(cause).")
        }
        return button
    }

    func tap(_ token: String) -> Reply {
        let key = fingerprint(token)
        do throws(Reply) {
            var button = try look(at: token)
            button.spent = "the button has been used already"
            table.force(button, as: key)
            let reply = perform(button)
            if let message = reply.message { replies[button.notifier]?(message) }
            return reply
        } catch {
            guard var button = table.rows[key], !exchange(&button.wasRefused, with: true), let message = error.message
            else { return error }
            table.force(button, as: key)
            hub.journal.record("button_refused", message, by: button.person ?? button.notifier)
            replies[button.notifier]?(message)
            return error
        }
    }

    private func perform(_ button: Button) -> Reply {
        let actor = button.person ?? button.notifier
        let reason = "\(button.person ?? "someone who reads notify.\(button.notifier)") tapped \(button.title)"
        switch button.deed {
        case .command(let action, let id, _):
            guard let entity = EntityID(id).flatMap({ hub.entities[$0] }) else {
                return .refused("no_such_entity", "The hub no longer has this door.")
            }
            var command = Command(action, from: .local(by: actor, via: "button", reason: reason))
            command.isAttended = true
            return hub.commands.perform(command, on: entity)
        case .answer(let data):
            let members = (try? JSON(parsing: Array(data.utf8)))?.object ?? [:]
            hub.journal.record("button", "In a notification, \(reason).", by: actor, details: members)
            return .ok
        }
    }

    private func spend(because cause: String, evenIfOver: Bool = false, where isMeant: (Button) -> Bool) {
        for (key, var button) in table.rows
        where button.spent == nil && (evenIfOver || button.ends > hub.now.date) && isMeant(button) {
            button.spent = cause
            table.force(button, as: key)
        }
    }
}
