import FoundationEssentials
import HubCore

/// `hubd import`.
package var importCommands: [Subcommand] { [HomeAssistantImport.command, StatisticsImport.command] }

/// `hubd import home-assistant`.
enum HomeAssistantImport {
    static var command: Subcommand {
        Subcommand(
            "import home-assistant", operands: ["FOLDER"],
            summary:
                "Write a configuration from Home Assistant's folder, and say what will run. It changes nothing there, and overwrites nothing.",
            options: [
                .config,
                Subcommand.Option(
                    "--notify", "URL", help: "An ntfy topic, for all the notifiers that your automations use."), .json,
            ]
        ) { call in
            try call.reportingRefusals {
                let report = try run(
                    from: call.arguments.operands.first ?? "", to: call.configPath, ntfy: call.arguments["--notify"],
                    plugins: call.plugins)
                Console.say(call.arguments.has("--json") ? report.json.text : report.text)
            }
        }
    }

    static func run(from folder: String, to path: String, ntfy: String?, plugins: [any Plugin.Type]) throws
        -> ImportReport
    {
        let source = URL(filePath: folder).resolvingSymlinksInPath().path
        let target = URL(filePath: path).deletingLastPathComponent().resolvingSymlinksInPath().path
        guard !(target + "/").hasPrefix(source + "/") else {
            throw Reply.refused(
                "malformed", "Choose a file outside \(folder) with --config, so that it stays as it is.")
        }
        let document: Document
        do { document = try Document(path: "\(folder)/configuration.yaml", text: nil, dialect: .homeAssistant) } catch {
            throw Reply.refused("malformed", "\(error)")
        }

        var translation = Translation(document.root, folder: folder)
        var keeper = SecretKeeper(document.secrets)
        // Any other file leaves `data` out, so that it still works once it is copied to /etc/hubd.
        if path == Invocation.usualConfig {
            translation.pieces[0].node = translation.pieces[0].node.renaming(
                [:], adding: [("data", document.root.making(Invocation.usualData))])
        }
        translation.pieces += services(for: translation, ntfy: ntfy)
        for (index, piece) in translation.pieces.enumerated() {
            translation.pieces[index].node = keeper.hide(in: piece)
        }
        guard case .secret(let masterSecret)? = translation.pieces.last?.node.value("master_password")?.reference else {
            throw Failure("The master's password was not hidden, so nothing was written.")
        }
        let unreadable = Dictionary(document.faults.map { ($0.location, $0.problem) }) { first, _ in first }
        let sifting = try Sifting(translation, secrets: keeper.names, unreadable: unreadable, plugins: plugins)

        let files = ImportedFiles(
            sifting.pieces.configuration(at: document.root), leavingOut: sifting.pieces, keeper: keeper, source: folder)
        try files.write(
            in: target, main: URL(filePath: path).lastPathComponent, isService: path == Invocation.usualConfig)
        do { _ = try Setup(path: path, plugins: plugins) } catch {
            throw Reply.refused("failed", "\(path) was written, but needs mending:\n\(error)")
        }
        if FileManager.default.fileExists(atPath: "\(folder)/\(StatisticsImport.fileName)") {
            let data = path == Invocation.usualConfig ? Invocation.usualData : "\(target)/data"
            let outcome = Reply(catching: {
                .accepted(
                    try StatisticsImport(from: folder, renamings: translation.renamings).run(
                        into: data, plugins: plugins))
            })
            translation.advice.append(outcome.message ?? "")
            if path != Invocation.usualConfig {
                translation.advice.append(
                    "The statistics are in \(data). If you copy the YAML files to the service's folder, leave that one behind, and run `sudo hubd import statistics \(folder)`."
                )
            }
        }
        let unread = document.faults.filter { !$0.problem.contains("secrets.yaml") }.map { ($0.location, $0.problem) }
        let dropped = sifting.droppedKeys.sorted(by: \.key).map {
            ("the key \($0) of \($1[0])\($1.count > 1 ? " and \($1.count - 1) more" : "")", "the hub cannot use it")
        }
        return ImportReport(
            path: path, pieces: sifting.pieces, leftOut: translation.leftOut + unread + dropped,
            advice: [
                "Once the hub runs, its page is at http://\(OS.hostName).local:8484. The master's password is \(masterSecret) in \(target)/secrets.yaml."
            ] + translation.advice)
    }

    /// The notifiers that automations need, and then the page, which the household reached from the network before too.
    private static func services(for translation: Translation, ntfy: String?) -> [Piece] {
        var names = Set<String>()
        for piece in translation.pieces where piece.isRoutine || piece.key == "template" {
            names.formUnion(piece.mentions.compactMap(EntityID.init).filter { $0.domain.word == "notify" }.map(\.name))
            piece.node.visit { part in
                // Home Assistant takes an action's name in any case.
                let action = (part.value("action") ?? part.value("service"))?.text.flatMap { EntityID($0.lowercased()) }
                if let action, action.domain.word == "notify", action.isWellFormed { names.insert(action.name) }
                if part.value("domain")?.text == "mobile_app", let phone = part.value("device_id")?.text?.slug {
                    names.insert("mobile_app_\(phone)")
                }
            }
        }
        let notifiers = ntfy.map { url in
            names.subtracting(["send_message", "persistent_notification", ""]).sorted().map {
                var piece = Piece("notify", $0, translation.root.making(json: ["ntfy": .string(url), "events": []]))
                piece.shortfalls = translation.shortfall(ofNotifier: $0).map { [$0] } ?? []
                return piece
            }
        }
        let password = Data(OS.randomBytes(18)).base64EncodedString()
        return (notifiers ?? []) + [
            Piece(
                "web", nil,
                translation.root.making(json: ["listen": "0.0.0.0:8484", "master_password": .string(password)]))
        ]
    }
}
