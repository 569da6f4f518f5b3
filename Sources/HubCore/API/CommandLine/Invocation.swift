import Glibc

/// One run of a command.
public struct Invocation {
    public internal(set) var arguments: Arguments
    package let plugins: [any Plugin.Type]
    let commands: [Subcommand]

    package static let usualData = "/var/lib/hubd"
    package static let usualConfig = "/etc/hubd/hubd.yaml"

    package var configPath: String {
        arguments["--config"] ?? OS.variable("HUBD_CONFIG") ?? Self.usualConfig
    }

    /// Runs `work`, and turns a ``Reply`` that it throws into the command's failure: as JSON under `--json`.
    public func reportingRefusals(_ work: () throws -> Void) throws {
        do { try work() } catch let refusal as Reply {
            let message = refusal.message ?? ""
            guard arguments.has("--json") else {
                throw refusal.error == "malformed" ? UsageError(message) : Failure(message)
            }
            Console.say(refusal.json.text)
            throw AlreadyReported()
        }
    }

    /// Reads the configuration that `--config` names.
    func setup() throws -> Setup {
        let setup = try readConfiguration { try Setup(path: $0, plugins: plugins) }
        LocalTime.use(zone: setup.settings.timeZone)
        return setup
    }

    /// Like `setup`, but for root it reads the service's configuration as the service would.
    func setupForCheck() throws -> Setup {
        let setup = try ServiceUnit.withItsRights(for: configPath, self.setup)
        if ServiceUnit.isExamined(through: configPath) {
            try ServiceUnit.checkReach(
                of: setup.document.sideFiles.files.paths + setup.namedFiles, dataFolder: setup.settings.dataFolder)
        }
        return setup
    }

    /// Like `setup`, but it leaves the plugins untried where the live hub can safely do that, and the service gets its
    /// last configuration in place of a faulty one.
    func setupForRun() throws -> Setup {
        let document =
            LastConfiguration.takeOrderToTryFirst() ? nil : try? Document(configurationAt: configPath, plugins: plugins)
        let setup: Setup
        do {
            setup = try document.flatMap { Setup(forStartWith: $0, at: configPath, plugins: plugins) } ?? self.setup()
        } catch {
            guard let last = LastConfiguration.setup(for: configPath, plugins: plugins) else { throw error }
            Console.warn("\(error)")
            setup = last
        }
        LocalTime.use(zone: setup.settings.timeZone)
        return setup
    }

    func setup(automations path: String) throws(UsageError) -> Setup {
        do {
            let document = try Document(path: path, below: "automations", spellings: ["automations", "automation"])
            return try Setup(document, plugins: plugins)
        } catch { throw UsageError("\(error)") }
    }

    /// Reads only the hub's own settings, so that a half-edited file does not cut the way to a running hub.
    func hubSettings() throws -> HubSettings {
        let settings = try readConfiguration {
            HubSettings(Config(root: try Document(path: $0, text: nil)), plugins: plugins)
        }
        LocalTime.use(zone: settings.timeZone)
        return settings
    }

    /// The running hub's data folder. A typo in the package's configuration must not keep anyone from stopping a
    /// device.
    package func dataFolder() throws -> String {
        do { return try hubSettings().dataFolder } catch {
            guard ServiceUnit.uses(configuration: configPath), access(configPath, R_OK) == 0 else { throw error }
            Console.warn("\(error)")
            return Self.usualData
        }
    }

    private func readConfiguration<Value>(_ read: (String) throws -> Value) throws(UsageError) -> Value {
        do { return try read(configPath) } catch {
            let advice =
                access(configPath, F_OK) == 0 || arguments.has("--config")
                ? "" : " Write one with `hubd init`, or name one with --config FILE."
            throw UsageError("\(error)\(advice)")
        }
    }
}
