import HubCore

/// Asks a door's relay for the settings with which it would press the button by itself.
///
/// Only an answer counts. A device that gives none is used as before, since its firmware may not know the question.
final class RelaySettings {
    /// How one firmware is asked. Each function takes the numbers of the device's inputs that the hub reads as contacts.
    struct Dialect {
        let questions: (_ contacts: [Int]) -> [OutputDialect.Order]
        let answerTopics: [String]
        /// Takes from a message the settings that it tells of.
        let settings: (JSON) -> [String: JSON]?
        /// Gives a clause for each setting that is unsafe, with its remedy.
        let hazards: (_ settings: [String: JSON], _ contacts: [Int]) -> [String]
        /// Where the device tells that a setting has changed, if its answers do not show that.
        var eventTopic: String?
    }

    /// The inputs of one device that the hub reads as contacts.
    final class Contacts {
        var numbers: [Int] = []

        static func of(_ device: Availability.Sources, in hub: Context) -> Contacts {
            hub.services.shared("contacts of \(device.topics)") { _ in Contacts() }
        }
    }

    /// Why no door may rely on the relay, or nil if the device has said nothing unsafe.
    private(set) var hazard: Failure?

    private let dialect: Dialect
    private let contacts: Contacts
    private let health: DeviceHealth
    private let hub: Context
    private let onChange: () -> Void
    private var settings: [String: JSON] = [:]

    init(
        _ dialect: Dialect, of device: Availability.Sources, name: String, hub: Context,
        onChange: @escaping () -> Void
    ) {
        self.dialect = dialect
        self.hub = hub
        self.onChange = onChange
        contacts = .of(device, in: hub)
        health = DeviceHealth(name, hub: hub)
        let asking = hub.timer()
        for topic in device.topics {
            hub.subscribe(topic) { [self] message in
                guard Availability.isOnline(word: message.text) == true else { return }
                // A device says that it is online a moment before it listens.
                asking.start(after: .seconds(message.isRetained ? 0 : 2), ask)
            }
        }
        for topic in dialect.answerTopics {
            hub.subscribe(topic) { [self] message in
                guard !message.isRetained, let told = (try? message.json()).flatMap(dialect.settings), !told.isEmpty
                else { return }
                settings.merge(told) { $1 }
                judge()
            }
        }
        guard let topic = dialect.eventTopic else { return }
        hub.subscribe(topic) { [self] message in
            let events = (try? message.json())?["params"]["events"].array ?? []
            if events.contains(where: { $0["event"] == "config_changed" }) { asking.start(after: .seconds(1), ask) }
        }
    }

    private func ask() {
        for (topic, payload) in dialect.questions(contacts.numbers) { hub.publish(topic, payload) }
    }

    private func judge() {
        let hazards = dialect.hazards(settings, contacts.numbers)
        let new = hazards.isEmpty ? nil : Failure(hazards.joined(separator: "; ").printable)
        if let new {
            health.failed(new) { [self] in
                ask()
                judge()
            }
        } else {
            health.recovered()
        }
        if exchange(&hazard, with: new) != new { onChange() }
    }
}

extension RelaySettings.Dialect {
    private static let afterPowerCut = "it would press the button after a power cut"

    /// An input that the hub does not read may be a wall button, which is meant to switch the relay.
    static func shelly(_ device: Shelly) -> Self {
        let shelly = device.asking(as: "hubd-settings")
        return Self(
            questions: { _ in [shelly.call("Switch.GetConfig", [:])] }, answerTopics: [shelly.answers],
            settings: { $0["id"].number == Double(shelly.channel) ? $0["result"].object : nil },
            hazards: { settings, contacts in
                let input = settings["input_id"]?.number ?? Double(shelly.channel)
                let hasContact = contacts.contains { Double($0) == input }
                var hazards: [String] = []
                if hasContact, let mode = settings["in_mode"]?.string, mode != "detached" {
                    hazards.append("its contact would press the button, so set its in_mode to detached")
                }
                if settings["initial_state"] == "on" || hasContact && settings["initial_state"] == "match_input" {
                    hazards.append("\(afterPowerCut), so set its initial_state to off")
                }
                if settings["auto_on"] == true {
                    hazards.append("its timer would press the button, so switch its auto_on off")
                }
                return hazards
            }, eventTopic: "\(shelly.topic)/events/rpc")
    }

    /// A command with no payload only shows its setting. With SetOption4 the answer has the command's topic.
    static func tasmota(topic: String, channel: Int) -> Self {
        Self(
            questions: { contacts in
                let aboutContacts = contacts.map { ("SwitchMode\($0)", "") } + [("SetOption114", ""), ("STATUS", "11")]
                return ([("PowerOnState", "")] + (contacts.isEmpty ? [] : aboutContacts)).map {
                    ("cmnd/\(topic)/\($0)", $1)
                }
            },
            answerTopics: ["RESULT", "POWERONSTATE", "SWITCHMODE", "SETOPTION", "STATUS11"].map {
                "stat/\(topic)/\($0)"
            },
            settings: { message in
                let names = ["PowerOnState", "SetOption114", "StatusSTS"] + (1...28).map { "SwitchMode\($0)" }
                return message.object?.filter { names.contains($0.key) }
            },
            hazards: { settings, contacts in
                // The factory's 3 restores the last state, which is off. With 5 the relay is on between its pulses.
                let startsOn = [1, 2, 4, 5].contains(settings["PowerOnState"]?.number ?? 0)
                let pressing = contacts.filter { number in
                    // A switch that has no relay of its own number works the first one.
                    let lacksRelay = settings["StatusSTS"].map { $0["POWER\(number)"] == .null } ?? false
                    return (number == channel || channel == 1 && lacksRelay) && settings["SetOption114"] == "OFF"
                        && ![15, 16].contains(settings["SwitchMode\(number)"]?.number ?? 15)
                }
                return (startsOn ? ["\(afterPowerCut), so set PowerOnState 0"] : [])
                    + pressing.map { "its Switch\($0) would press the button, so set SwitchMode\($0) 15" }
            })
    }
}
