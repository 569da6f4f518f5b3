import FoundationEssentials
import Glibc

/// Looks at the hub's surroundings. Its own copy of the hub has no drivers and can send nothing, so nothing moves.
final class Doctor: Uplink {
    private let hub: Hub
    private let arguments: Arguments
    private var connection: Connection?

    static var command: Subcommand {
        Subcommand(
            "doctor", summary: "Check the broker, data folder, clock and devices. It switches nothing.",
            options: [.json, .config]
        ) { call in
            let rows = try Doctor(call.setupForCheck(), arguments: call.arguments).examine(
                configuration: call.configPath)
            let listing = Listing(rows)
            Console.say(call.arguments.has("--json") ? listing.json.text : listing.text())
            if listing.json.array?.contains(where: { $0["ok"] == false }) == true { throw AlreadyReported() }
        }
    }

    fileprivate init(_ setup: Setup, arguments: Arguments) throws {
        self.arguments = arguments
        let clock = SystemClock()
        let quiet = Surroundings(clock: clock, log: Log(clock: clock) { _, _ in }, randomBytes: OS.randomBytes)
        hub = try setup.makeHub(database: .inMemory(), surroundings: quiet)
    }

    private func examine(configuration path: String) -> [KeyValuePairs<String, JSON>] {
        let running = try? askHub(in: hub.settings.dataFolder, arguments).reply
        let broker = Check(subject: "broker", needsBroker: true) { [self] in
            if running?["connected"] != true { try checkAppArmor() }
            return try running.map(brokerFinding) ?? tryBroker()
        }.row
        let heard: [KeyValuePairs<String, JSON>] =
            running?["checks"].array?.map { ["subject": $0["subject"], "ok": $0["ok"], "finding": $0["finding"]] }
            ?? (connection == nil ? [] : hub.checks.filter(\.needsBroker).map(\.row))
        let data = Check(subject: "data folder", needsBroker: false) { [self] in
            try ServiceUnit.withItsRights(for: path, dataFolder)
        }
        return [data.row] + examineMachine() + [broker] + heard
    }

    /// Checks the clock, and the devices that need no broker.
    fileprivate func examineMachine() -> [KeyValuePairs<String, JSON>] {
        ([Check(subject: "clock", needsBroker: false, run: clock)] + hub.checks.filter { !$0.needsBroker }).map(\.row)
    }

    private func checkAppArmor() throws {
        guard let settings = hub.settings.privateBroker else { return }
        try AppArmor.check(
            label: AppArmor.label(of: PrivateBroker.program()), dataFolder: hub.settings.dataFolder,
            certificate: settings.certificate)
    }

    private func brokerFinding(_ running: JSON) throws -> String {
        let address = hub.settings.mqtt.login.address
        guard running["connected"] == true else {
            throw Failure("The running hub cannot reach \(address). Its log says why.")
        }
        return "The running hub is connected to \(address)."
    }

    private func tryBroker() throws -> String {
        let login = hub.settings.mqtt.login
        if let settings = hub.settings.privateBroker {
            try PrivateBroker.check(settings.listen)
            _ = try PrivateBroker.program()
            return "Mosquitto is installed and \(login.address) is free. Start the hub to check the devices behind it."
        }
        do {
            connection = try Connection(login, clientID: nil, will: nil)
            hub.start()
            hub.brokerConnected(self)
            let enough = ContinuousClock.now + .seconds(1)
            while ContinuousClock.now < enough {
                for case .message(let message, let identifier) in try connection?.wait() ?? [] {
                    hub.receive(message, identifier: identifier)
                }
            }
            connection?.close()
        } catch {
            connection = nil
            throw Failure("Cannot use \(login.address): \(error). Check mqtt.url, and that the broker runs.")
        }
        return "\(login.address) takes the hub's login."
    }

    private func dataFolder() throws -> String {
        let folder = hub.settings.dataFolder
        var existing = URL(filePath: folder).standardized
        while access(existing.path, F_OK) != 0, existing.path != "/" { existing.deleteLastPathComponent() }
        var disk = statvfs()
        guard access(existing.path, W_OK) == 0, statvfs(existing.path, &disk) == 0 else {
            throw Failure(
                "Cannot write in \(existing.path): \(OS.lastError). Run the hub as its owner, or change hub.data.")
        }
        let megabytes = Int(disk.f_bavail) * Int(disk.f_frsize) / 1_000_000
        guard megabytes >= 50 else { throw Failure("Only \(megabytes) MB are free for \(folder). Make room.") }
        let database = hub.settings.databasePath
        let lostCommits = try Database.inspect(database)
        guard lostCommits == 0 else { throw Failure(Database.describeLoss(of: lostCommits, in: database)) }
        return "\(folder) can be written, with \(megabytes) MB free."
    }

    private func clock() throws -> String {
        let now = LocalTime.text(Date(), format: "%F %T %Z")
        let hasClockChip = access("/sys/class/rtc/rtc0", F_OK) == 0
        if hub.settings.hasBatteryClock {
            guard hasClockChip else { throw Failure("This machine has no battery clock. Remove hub.battery_clock.") }
            return "It says \(now), and is trusted to run through a power cut."
        }
        let afterBoot = "After a boot, nothing lets anyone in by the time of day until a time server has answered."
        guard SystemClock.isSynchronized else {
            throw Failure(
                "It says \(now), but no time server keeps it right. Run `sudo timedatectl set-ntp true`, and check the network. \(afterBoot)"
            )
        }
        return "It says \(now), and is synchronized.\(hasClockChip ? "" : " It has no battery. \(afterBoot)")"
    }

    func subscribe(_ filter: Bus.Filter) {
        // The doctor has no business with commands, and must not see a secret.
        guard !hub.claims.carriesCommands(topic: filter.text) else { return }
        connection?.request(
            .subscribe(.init(filter: filter.text, identifier: filter.identifier, keepsRetainFlag: false)))
    }

    func unsubscribe(_ filter: Bus.Filter) {}

    func send(_ messages: [Message]) {}
}

extension Setup {
    /// What `hubd doctor` says of this machine's clock and of the devices wired to it, as a subject and a finding each.
    package func examineMachine() throws -> [[String]] {
        let rows = try Doctor(self, arguments: Arguments(command: "doctor")).examineMachine()
        return Listing(rows).json.array?.map { [$0["subject"].string ?? "", $0["finding"].string ?? ""] } ?? []
    }
}
