/// `hubd release`, which the service runs after a crash. The file may be half edited by then, so it uses what it can read.
enum Release {
    static var command: Subcommand {
        Subcommand(
            "release", summary: "Switch off the relays and buzzers of a hub that has crashed.", options: [.config],
            run: run)
    }

    private static func run(_ call: Invocation) throws {
        let (document, unreadKeys) = try lastToLoad(call).map { ($0, []) } ?? readableParts(of: call.configPath)
        let hub = try Setup.trial(document, plugins: call.plugins)
        let faults = hub.root.faults
        func isFaulty(_ section: String) -> Bool {
            unreadKeys.contains(section) || faults.contains { "\($0.key).".begins(with: "\(section).") }
        }
        let path = unreadKeys.contains("hub") ? try call.dataFolder() : hub.settings.dataFolder
        // Taking the lock proves that no hub is running. A release would cut a running hub's warning short.
        let folder: DataFolder
        do throws(Failure) { folder = try DataFolder(path) } catch {
            guard error == DataFolder.inUse(path) else { throw error }
            throw Failure("The hub is running, and switches its own relays off. `hubd release` is for after a crash.")
        }
        defer { withExtendedLifetime(folder) {} }

        let sound = hub.hooks.release.filter { !isFaulty($0.section) }
        let results = sound.map { Result(catching: $0.run) }
        let messages = results.compactMap { try? $0.get() }
        let hasOwnBroker = hub.settings.privateBroker != nil
        if !messages.isEmpty, !hasOwnBroker { try send(messages, through: hub.settings.mqtt.login) }
        for (hook, result) in zip(sound, results) {
            let waits = try result.get() != nil && hasOwnBroker
            Console.say(
                waits
                    ? "\(hook.section) is behind the hub's own broker, which has ended. The hub switches it off at its next start."
                    : "Switched \(hook.section) off.")
        }

        let skipped = hub.hooks.release.map(\.section).filter(isFaulty) + unreadKeys
        guard !skipped.isEmpty || sound.isEmpty && !faults.isEmpty else { return }
        let place = skipped.isEmpty ? "" : " under \(skipped.joined(separator: ", ").printable)"
        let notice = "Nothing\(place) was switched off. `hubd check` shows the fault."
        let missedAnOutput = sound.count < max(1, hub.hooks.release.count) || unreadKeys.contains("mqtt")
        if missedAnOutput { throw UsageError(notice) }
        Console.warn(notice)
    }

    /// The service has been running on its last configuration that loaded, whatever the file says by now.
    private static func lastToLoad(_ call: Invocation) -> Document? {
        LastConfiguration.setup(for: call.configPath, plugins: call.plugins)?.document
    }

    private static func send(_ messages: [(topic: String, payload: String)], through login: BrokerLogin) throws(Failure)
    {
        do {
            let connection = try Connection(login, clientID: nil, will: nil)
            for (topic, payload) in messages { connection.send(Message(topic, payload.utf8)) }
            connection.close()
        } catch {
            throw Failure("Cannot reach the broker at \(login.address): \(error). Nothing behind it was switched off.")
        }
    }

    /// A slip in YAML's own syntax makes the whole file unreadable. This then leaves out each top-level key that has one.
    private static func readableParts(of path: String) throws -> (Document, unreadKeys: [String]) {
        do { return (try Document(path: path, text: nil), []) } catch is ConfigFaults {
        } catch { throw UsageError("\(error)") }
        var parts = [""]
        for line in String(decoding: try readFile(path), as: UTF8.self).split(whereSeparator: \.isNewline) {
            if line.first?.isLetter == true, parts.count < Limit.topLevelKeysTried { parts.append("") }
            parts[parts.count - 1] += line + "\n"
        }
        var readable = ""
        var unreadKeys: [String] = []
        for part in parts {
            if (try? Document(path: path, text: readable + part)) != nil {
                readable += part
            } else {
                unreadKeys.append(String(part.prefix { $0.isLetter || $0 == "_" }))
            }
        }
        return (try Document(path: path, text: readable), unreadKeys)
    }
}
