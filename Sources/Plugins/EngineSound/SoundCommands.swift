import Glibc
import HubCore

/// `hubd sound`, and the microphone's line in `hubd doctor`. None of them needs a running hub.
enum SoundCommands {
    static var all: [Subcommand] {
        [
            Subcommand(
                "sound record", operands: ["WAV"], summary: "Record one start of the car, with a level meter.",
                options: [
                    .init("--microphone", "DEVICE", help: "As `arecord -L` names it. ALSA's default if left out."),
                    .init("--time", "TIME", help: "How long to record. 20s if left out."),
                ], run: record),
            Subcommand(
                "sound learn", operands: ["SAMPLE", "WAV..."],
                summary: "Learn the car from recordings of its start, into the file SAMPLE.",
                options: [], run: learn),
            Subcommand(
                "sound test", operands: ["SAMPLE", "WAV..."],
                summary: "Say of each recording whether the learnt car starts in it.",
                options: [.json], run: test),
        ]
    }

    static func finding(device: String, sample file: String) throws -> String {
        let learnt = "The sample holds \(try Sample(file: file).starts.count) starts."
        do throws(Failure) {
            let microphone = try Microphone(device)
            var peak: Float = 0
            for _ in 0..<8 { peak = max(peak, try microphone.read().map(abs).max() ?? 0) }
            guard peak > 0 else { throw Microphone.muted(device) }
            return "The microphone \(device) hears \(Int(decibels(peak * peak))) dB. \(learnt)"
        } catch {
            // A running hub holds the microphone, and reports any trouble with it itself.
            guard error.description.contains("Another program") else { throw error }
            return "The microphone \(device) is there, and in use. \(learnt)"
        }
    }

    private static func record(_ call: Invocation) throws {
        let file = call.arguments.operands[0]
        let time = try call.arguments.value("--time", .duration(from: .seconds(1), to: .seconds(300))) ?? .seconds(20)
        guard access(file, F_OK) != 0 else { throw UsageError("\(file) is there already. Choose another name.") }
        let microphone = try Microphone(call.arguments["--microphone"] ?? "default")
        // Try the file first, so that a folder that cannot be written shows before the car has been started.
        try Recording.write([], to: file)
        unlink(file)
        Console.warn("Recording for \(time.spoken). Keep quiet for 3 s, then start the car and let it idle.")
        Console.warn("Exhaust kills: open the garage door first.")
        var samples = [Float]()
        let wanted = Int(time.seconds * Double(Spectrum.sampleRate))
        while samples.count < wanted {
            let block = try microphone.read()
            samples += block
            let second = samples.count / Spectrum.sampleRate
            guard isatty(STDERR_FILENO) == 1 || second != (samples.count - block.count) / Spectrum.sampleRate else {
                continue
            }
            Console.warn(
                meter(block, second: second) + (isatty(STDERR_FILENO) == 1 && samples.count < wanted ? "\u{1B}[A" : ""))
        }
        try Recording.write(samples, to: file)
        do {
            Console.say(
                "Wrote \(file). The car starts at \(Int(try start(in: Recording(file: file)).time.rounded())) s.")
        } catch { Console.say("Wrote \(file), but it is no good take: \(error).") }
    }

    private static func meter(_ block: [Float], second: Int) -> String {
        let peak = max(block.map(abs).max() ?? 0, 0.001)
        let level = Int(decibels(peak * peak))
        let width = 40
        let bar = String(repeating: "#", count: width + level * width / 60)
        return
            "[\(bar)\(String(repeating: " ", count: width - bar.count))] \(level) dB, \(second) s\(peak > 0.98 ? ", too loud" : "")          "
    }

    private static func learn(_ call: Invocation) throws {
        let files = call.arguments.operands.dropFirst()
        guard files.count <= Sample.mostStarts else {
            throw UsageError("A sample takes \(Sample.mostStarts) recordings at most.")
        }
        var takes = [(file: String, found: StartFinder.Found)]()
        var faults = [String]()
        var bands = Spectrum.bandCount
        for file in files {
            do {
                let recording = try Recording(file: file)
                takes.append((file, try start(in: recording)))
                bands = min(bands, recording.bands)
            } catch { faults.append("\(file): \(error).") }
        }
        guard faults.isEmpty else {
            throw Failure(
                (faults + ["Nothing was learnt. Leave those out, or record them again."]).joined(separator: "\n"))
        }
        let starts = takes.map(\.found.start)
        try Sample(starts: starts, bands: bands).write(to: call.arguments.operands[0])
        let rows = takes.indices.map { index in
            let others = starts.indices.filter { $0 != index }.map { starts[$0] }
            let isOdd =
                others.count >= 2 && Likeness(others, bands: bands).score(starts[index]) < Likeness.usualLeastScore
            return [
                takes[index].file, "starts at \(rounded(takes[index].found.time, to: 10).text) s",
                isOdd ? "unlike the others: is it the same car?" : "",
            ]
        }
        Console.say(Listing.aligned(rows))
        Console.say(
            "Wrote \(call.arguments.operands[0]).\(starts.count < 5 ? " Five or more starts, cold and warm, make it surer." : "")"
        )
    }

    /// The sharpest rise is the start. The later ones are the engine catching.
    private static func start(in recording: Recording) throws(Failure) -> StartFinder.Found {
        if let flaw = recording.flaw { throw Failure(flaw) }
        var finder = StartFinder()
        let found = Spectrum().frames(adding: recording.samples).compactMap { finder.take($0) }
        guard let best = found.max(by: { $0.rise < $1.rise }) else {
            throw Failure(
                cutOff(finder) ?? "no start is heard in it. A take needs 2 s of quiet, the start, and 7 s of running")
        }
        return best
    }

    private static func cutOff(_ finder: StartFinder) -> String? {
        finder.secondsOfUnfinishedStart.map {
            "it is cut off \(rounded($0, to: 10).text) s after a sound begins, and a start needs 7 s"
        }
    }

    private static func test(_ call: Invocation) throws {
        let sample = try Sample(file: call.arguments.operands[0])
        var unreadable = 0
        for file in call.arguments.operands.dropFirst() {
            var line: [String: JSON] = ["file": .string(file), "match": false, "score": 0, "time": .null]
            do { line.merge(judge(try Recording(file: file), by: sample)) { $1 } } catch {
                (line["message"], unreadable) = (.string("\(error)"), unreadable + 1)
            }
            let result = JSON.object(line)
            let verdict = result["match"] == true ? "matches at \(result["time"].text) s" : "does not match"
            let plain =
                "\(file.printable): \(verdict), with a score of \(result["score"].text)\(result["message"].string.map { "; \($0)" } ?? "")."
            Console.say(call.arguments.has("--json") ? result.text : plain)
        }
        guard unreadable == 0 else { throw Failure("\(unreadable) of the files could not be read.") }
    }

    /// Describes the first match, or else the best miss. Its `time` is when a live hub would have known.
    private static func judge(_ recording: Recording, by sample: Sample) -> [String: JSON] {
        var listener = Listener(
            sample.starts, leastScore: Likeness.usualLeastScore, bands: min(sample.bands, recording.bands))
        var line = [String: JSON]()
        var best = 0.0
        for case .start(let score, let time, let isMatch) in listener.hear(recording.samples)
        where score > best && line["match"] != true {
            best = score
            line = [
                "match": .bool(isMatch), "score": rounded(score, to: 1000),
                "time": rounded(time + Listener.secondsToJudge, to: 100),
            ]
        }
        line["message"] = (recording.flaw ?? (best == 0 ? cutOff(listener.finder) : nil)).map(JSON.string)
        return line
    }

    private static func rounded(_ value: Double, to parts: Double) -> JSON {
        .number((value * parts).rounded() / parts)
    }
}
