import Bluetooth
import FoundationEssentials
import Glibc
import HubCore
import Sealing

/// `hubd demo` and `hubd init`.
package var setupCommands: [Subcommand] { [Demo.command, NewHouse.command] }

/// `hubd init`: a first configuration, from a few answers.
struct NewHouse {
    static var command: Subcommand {
        Subcommand(
            "init", summary: "Ask a few questions, and write a configuration. It overwrites nothing.",
            options: Interview.options + [.config]
        ) { call in
            let path = URL(filePath: call.configPath)
            let secrets = path.deletingLastPathComponent().appending(path: "secrets.yaml").path
            for file in [path.path, secrets] where access(file, F_OK) == 0 {
                throw Failure(
                    "\(file) is there already, and was left alone. Edit it, or choose another folder with --config.")
            }
            try? FileManager.default.createDirectory(
                at: path.deletingLastPathComponent(), withIntermediateDirectories: true)
            guard access(path.deletingLastPathComponent().path, W_OK) == 0 else {
                throw Failure(
                    "Cannot write beside \(path.path): \(OS.lastError). Use sudo, or choose a file with --config.")
            }
            let isService = path.path == Invocation.usualConfig
            let house = try NewHouse(Interview(arguments: call.arguments, plugins: call.plugins))
            let text = house.text(data: isService ? Invocation.usualData : "data")
            let pin = "\(Int.random(in: 10_000_000...99_999_999))"
            let values = [("master_pin", pin)] + house.newSecrets()
            let setup: Setup
            do {
                // The longest name goes first, since one person's may begin with another's.
                let whole = values.sorted { $0.0.count > $1.0.count }.reduce(text) {
                    $0.replacing("!secret \($1.0)", with: $1.1)
                }
                setup = try Setup(path: path.path, text: whole, plugins: call.plugins)
            } catch {
                throw UsageError("Those answers do not go together, so nothing was written:\n\(error)")
            }
            try OS.createFile(
                secrets, "# Keep this file to yourself.\n" + values.map { "\($0): \"\($1)\"\n" }.joined(), mode: 0o600)
            if isService, let user = getpwnam("hubd")?.pointee { _ = chown(secrets, user.pw_uid, user.pw_gid) }
            try OS.createFile(path.path, text, mode: 0o644)
            let (sudo, flag) = isService ? ("sudo ", "") : ("", " --config \(call.configPath)")
            let findings =
                try setup.examineMachine()
                + (Adapter.first.block.map { [["Bluetooth", "The hub cannot be a beacon or hear a tag: \($0)."]] } ?? [])
            func hubd(_ words: String) -> String { "\(sudo)hubd \(words)\(flag)" }
            var steps: [(command: String, purpose: String)] = [
                (hubd("doctor"), "checks the devices, and moves nothing"),
                (isService ? "sudo systemctl start hubd" : hubd("run"), "starts the hub"),
            ]
            steps += house.door.brokerAccounts.map {
                (hubd("client add \($0)"), "prints the login to enter on that device")
            }
            steps.append((hubd("door open"), "opens the door"))
            if house.door.hasWarning { steps.append((hubd("door close"), "closes it, after its warning")) }
            steps += house.people.prefix(1).map { (hubd("phone \($0)"), "sets up a phone") }
            Console.say(
                """

                On this machine:

                \(Listing.aligned(findings.map { ["  \($0[0])", $0[1]] }))

                Wrote \(path.path). The master PIN is \(pin); it is in \(secrets).
                Time your door and set `travel` there. Then:

                \(Listing.aligned(steps.map { ["  \($0.command)", $0.purpose] }))
                """)
            if house.door.needsDiscovery {
                Console.say("\nFor a gateway other than Zigbee2MQTT, change the name and the topic in its line.")
            }
            if !house.door.hasWarning {
                Console.say(
                    "\nThis door has no warning, so the hub will never close it. The file shows how to add one.")
            }
        }
    }

    private let door: NewDoor
    private let home: [Double]
    private let people: [String]
    private var arrivesBy = ""

    private init(_ interview: Interview) throws {
        door = try NewDoor(interview)
        home = try interview.ask("--home", Interview.position, otherwise: "none")
        people =
            home.isEmpty && !interview.arguments.has("--people")
            ? [] : try interview.ask("--people", Interview.names, otherwise: "none")
        if !people.isEmpty || interview.arguments.has("--arrives-by") {
            arrivesBy = try interview.ask("--arrives-by", .word("car", "bicycle", "anything"), otherwise: "car")
        }
    }

    /// The broker has no TLS yet, so a key keeps each phone's positions from the network. An ntfy topic's name is its password.
    private func newSecrets() -> [(String, String)] {
        func word() -> String { legibleSecret(from: OS.randomBytes(26)) }
        return door.secrets + people.map { ("\($0)_key", word()) }
            + people.prefix(1).map { ("\($0)_ntfy", "https://ntfy.sh/\(word())") }
    }

    private func text(data: String) -> String {
        let needsNetwork = !people.isEmpty || door.needsNetwork
        let start = """
            # After a change, run `hubd reload`. `hubd plugins garage` explains the keys of a plugin.

            hub:
              data: \(data)

            # The hub runs its own broker. It takes only the accounts that `hubd client add` makes.
            mqtt:
              listen: \(needsNetwork ? "0.0.0.0" : "127.0.0.1"):1884

            # The web page. The master PIN logs in.
            web:
              listen: 127.0.0.1:8484          # 0.0.0.0:8484 lets the network in; see web.md
              # url: https://hub.example        # how phones reach it

            # Remove a # to switch one of these on.
            \(door.needsDiscovery ? "discovery: {}  " : "# discovery: {}")                     # the devices of Zigbee2MQTT, ESPHome, Tasmota and others
            # history: {}                       # what each state has been, for the page
            # energy: {price: 0.30}             # what each device uses and costs
            # homekit: {listen: 0.0.0.0:51826}  # Apple Home; it needs the package avahi-daemon
            """
        let parts = [
            home.isEmpty ? nil : "geofence:\n  home: {latitude: \(home[0]), longitude: \(home[1]), radius: 100m}",
            people.isEmpty ? nil : arrivals,
        ]
        return ([start] + door.sections + parts.compactMap(\.self)).joined(separator: "\n\n") + "\n"
    }

    private var arrivals: String {
        """
        people:
        \(people.map { "  \($0): {owntracks: owntracks/\($0)/phone, key: !secret \($0)_key}" }.joined(separator: "\n"))

        # iPhones hear this beacon at the garage. Give a real one this uuid, or let the hub be it. For Android, see phones.md.
        beacon:
          driveway:
            uuid: \(UUID().uuidString.lowercased())
            heard_by: phones
            # advertise: hci0

        arrival:
          home:
            person: [\(people.joined(separator: ", "))]
            beacon: driveway
            door: main
            arrives_by: \(arrivesBy)

        # When the hub is in doubt, it sends an Open button. The phone must reach the web server; see notifications.md.
        # notify:
        #   \(people[0]): {person: \(people[0]), ntfy: !secret \(people[0])_ntfy}
        """
    }
}
