# Reads a JSON list of {file name => content} on standard input, and prints what
# Puppet's own readers make of each file.
require 'hocon'
require 'json'
require 'puppet'
require 'puppet/util/puppetdb'
require 'rexml/document'
require 'tempfile'

def puppet_conf(text)
  parser = Puppet::Settings::ConfigFile.new(Puppet::Settings::ValueTranslator.new)
  parser.parse_file('puppet.conf', text).sections.transform_values do |section|
    # Of two settings with one name, Puppet takes the first.
    section.settings.to_h { |s| [s.name, section.setting(s.name).value.to_s] }
  end
end

def puppetdb_conf(text)
  Tempfile.create('puppetdb.conf') do |file|
    file.write(text)
    file.flush
    config = Puppet::Util::Puppetdb::Config.load(file.path)
    { urls: config.server_urls.map(&:to_s), soft: config.soft_write_failure }
  end
end

def logback(text)
  REXML::Document.new(text).get_elements('//logger').to_h { |e| [e.attributes['name'], e.attributes['level']] }
end

def read(name, text)
  case name
  when 'puppet.conf' then puppet_conf(text)
  when 'puppetdb.conf' then puppetdb_conf(text)
  when 'logback.xml' then logback(text)
  when /\.yaml\z/ then Puppet::Util::Yaml.safe_load(text)
  else Hocon.parse(text)
  end
rescue StandardError => e
  { error: e.message }
end

cases = JSON.parse($stdin.read.force_encoding('UTF-8'))
puts JSON.generate(cases.map { |files| files.to_h { |name, text| [name, read(name, text)] } })
