# The texts of the commands that arrange much on the screen. A command in C gathers the facts, and prints the text.
# No regular expression runs here, as it would change the script's $1.

module Shell
  # Gives the text, or [message] if the command's arguments are wrong.
  def self.lay_out(name, facts)
    Layout.const_get(name).new(facts).text
  rescue ArgumentError => e
    [e.message]
  end

  class Layout
    def initialize(facts) = @facts = facts
    def show(bytes) = Shell.call('__show', bytes)

    class Help < Layout
      INDENT = 13
      WIDTH = 80
      INTRODUCTION = "Commands, by group. `help 'scan'` explains a command, and `help 'ddl'` a group."
      ADVICE = "Quote names, and put commas between arguments:  get 'table', 'row', {VERSIONS => 3}\n" +
               'Double quotes allow "\x00" and "#{1 + 1}". `exit` leaves the shell.'

      # Each is {'name' => name, 'commands' => {name => help}}. A long group comes in several parts.
      def groups = @facts['groups']
      def commands_of(parts) = parts.inject({}) { |all, group| all.merge(group['commands']) }

      def text
        topic = @facts['topic']
        return overview unless topic
        help = commands_of(groups)[topic]
        return in_full(*help.split("\n")) if help
        members = commands_of(groups.select { |group| group['name'] == topic })
        refuse(topic) if members.empty?
        members.keys.map { |name| "#{name.ljust(22)} #{members[name].split("\n")[0]}" }.join("\n")
      end

      def in_full(summary, *examples)
        examples.empty? ? summary : ["#{summary}\n", *examples].join("\n  ")
      end

      def overview
        lines = []
        groups.each_with_index do |group, index|
          goes_on = index > 0 && groups[index - 1]['name'] == group['name']
          lines << "  #{group['name'] unless goes_on}".ljust(INDENT)
          group['commands'].each_key do |name|
            lines << ' ' * INDENT if lines.last.size + 1 + name.size >= WIDTH
            lines[-1] += " #{name}"
          end
        end
        [INTRODUCTION, '', *lines, '', ADVICE].join("\n")
      end

      def refuse(topic)
        nearest = Shell.call('__suggest', topic, groups.map { |group| group['name'] } + commands_of(groups).keys, false)
        raise ArgumentError, "There is no command or group '#{@facts['shown']}'#{"; did you mean #{nearest}?" if nearest}"
      end
    end

    class Status < Layout
      def text
        figures, server = @facts['figures'], @facts['server']
        tables = @facts['level'] == 'detailed' ? @facts['tables'] : ''
        if @facts['is_cluster']
          "An HBase cluster with #{figures['tables']} tables in #{figures['regions']} regions; HBase's own shell lists its servers#{tables}"
        elsif @facts['level'] == 'summary'
          "1 active master, 0 backup masters, 1 servers, 0 dead, #{figures['regions']}.0000 average load"
        else
          line = figures.keys.map { |name| "#{name}=#{figures[name]}" }.join(', ')
          "active master:  #{server}\n0 backup masters\n1 live servers\n    #{server}\n        #{line}#{tables}\n0 dead servers"
        end
      end
    end

    class Description < Layout
      FOREVER = 2147483647
      TIME_UNITS = [['DAY', 86400], ['HOUR', 3600], ['MINUTE', 60], ['SECOND', 1]].freeze

      def text
        table = @facts['table']
        settings = attributes(table['attributes'], @facts['table_keys'])
        [
          "Table #{table['name']} is #{table['enabled'] ? 'ENABLED' : 'DISABLED'}",
          settings.empty? ? table['name'] : "#{table['name']}, {TABLE_ATTRIBUTES => {#{settings.join(', ')}}}",
          'COLUMN FAMILIES DESCRIPTION',
          *table['families'].map { |family| "{#{settings_of(family).join(', ')}}\n" },
          "#{table['families'].size} row(s)"
        ].join("\n")
      end

      def settings_of(family)
        ["NAME => '#{show(family['name'])}'"] + attributes(family['attributes'], @facts['family_keys']) +
          nested('CONFIGURATION', family['configuration'], family['configuration'].keys)
      end

      # Those among `keys` stand by themselves, in that order.
      def attributes(settings, keys)
        (keys & settings.keys).map { |key| "#{key} => '#{key == 'TTL' ? ttl(settings[key]) : show(settings[key])}'" } +
          nested('METADATA', settings, settings.keys - keys)
      end

      def nested(label, settings, keys)
        keys.empty? ? [] : ["#{label} => {#{keys.map { |key| "'#{show(key)}' => '#{show(settings[key])}'" }.join(', ')}}"]
      end

      def amount(number, unit) = "#{number} #{unit}#{'S' unless number == 1}"

      def ttl(stored)
        seconds = !stored.empty? && stored.chars.all? { |char| '+-0123456789'.include?(char) } ? stored.to_i : FOREVER
        return 'FOREVER' if seconds == FOREVER
        return amount(seconds, 'SECOND') if seconds < 60
        left = seconds
        parts = TIME_UNITS.map do |unit, size|
          number, left = left.divmod(size)
          amount(number, unit) if number > 0
        end
        "#{seconds} SECONDS (#{parts.compact.join(' ')})"
      end
    end

    class Regions < Layout
      COLUMNS = %w[SERVER_NAME REGION_NAME START_KEY END_KEY SIZE REQ LOCALITY ENCODED].freeze
      BYTES_FIELDS = { 'REGION_NAME' => 'name', 'START_KEY' => 'start', 'END_KEY' => 'end', 'ENCODED' => 'encoded' }.freeze
      SIZE_UNITS = %w[KiB MiB GiB TiB].freeze
      EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'].freeze
      MIN_CELL_WIDTH = 10
      MIN_BAR_WIDTH = 10
      MAX_BAR_WIDTH = 40
      PERCENT_WIDTH = 7
      WIDE_TERMINAL = 110

      def regions = @facts['regions']
      def terminal? = @facts['is_terminal']
      def width_of(cell) = Shell.call('__width', cell)
      def decimal(number, places) = Shell.call('__format_float', number, places, 'f')

      # Two lines of headings, one for each region, and the count.
      def text
        names = columns
        rows = regions.map { |region| names.map { |name| cell(region, name) } }
        widths = Array.new(names.size) { |i| ([names] + rows).map { |row| width_of(row[i]) }.push(MIN_CELL_WIDTH).max }
        heading, dashes, *lines = [names, widths.map { |width| '-' * width }].concat(rows).map { |row| align(row, widths) }
        if terminal? && @facts['has_sizes']
          heading += ' SHARE'
          lines = lines.zip(bars(@facts['width'] - dashes.size - PERCENT_WIDTH)).map(&:join)
        end
        ([heading, dashes] + lines + [" #{regions.size} rows"]).join("\n")
      end

      def align(row, widths) = row.zip(widths).map { |cell, width| " #{' ' * (width - width_of(cell))}#{cell} |" }.join

      def columns
        wanted = @facts['headings'].map do |heading|
          next heading.__upcase if heading.is_a?(String) && COLUMNS.include?(heading.__upcase)
          Shell.call('__refuse', heading, 'A heading', "#{COLUMNS[0...-1].join(', ')} or #{COLUMNS.last}")
        end
        return COLUMNS & wanted unless wanted.empty?
        return COLUMNS - ['ENCODED'] unless terminal?
        %w[START_KEY END_KEY SIZE REQ] + (@facts['width'] >= WIDE_TERMINAL ? ['ENCODED'] : [])
      end

      # On HBase, locality is unknown. Through its Thrift gateway (region id 0), so are sizes and request counts.
      def cell(region, column)
        return region['server'] if column == 'SERVER_NAME'
        return show(region[BYTES_FIELDS[column]]) if BYTES_FIELDS[column]
        return '' if !@facts['has_sizes'] && (column == 'LOCALITY' || region['id'] == 0)
        case column
        when 'SIZE' then terminal? ? size_text(region['bytes']) : (region['bytes'] >> 20).to_s
        when 'REQ' then (region['rows_read'] + region['rows_written']).to_s
        else '1.0'
        end
      end

      def size_text(bytes)
        power = (1...SIZE_UNITS.size).find { |below| bytes < 1 << 10 * (below + 1) } || SIZE_UNITS.size
        "#{decimal(bytes.to_f / (1 << 10 * power), 1)} #{SIZE_UNITS[power - 1]}"
      end

      # A full bar is the whole table. Its last character shows eighths.
      def bars(room)
        width = [[room, MIN_BAR_WIDTH].max, MAX_BAR_WIDTH].min
        total = [regions.inject(0) { |sum, region| sum + region['bytes'] }, 1].max
        regions.map do |region|
          share = region['bytes'].to_f / total
          full, part = [(share * width * 8 + 0.5).to_i, share > 0 ? 1 : 0].max.divmod(8)
          " #{decimal(share * 100, 0).rjust(3)}% #{'█' * full}#{EIGHTHS[part]}"
        end
      end
    end
  end
end
