//! The table entry that a function or a method stands for, as calls on its builder.
//!
//! Tokens that stand for one of the author's choices carry that choice's span, so that the
//! compiler reports each mistake once, and at the author's own code.
//!
//! This code is compiled once for each function of a server, so it holds no `async` block that it
//! can do without. What needs one is in `toolwright-core`, generic over the return type alone.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned as _;
use syn::{Expr, Ident, ReturnType};

use crate::errors::Errors;
use crate::function::Function;
use crate::method::{self, Owner};
use crate::options::{Kind, Options};
use crate::parameter::{Parameter, Source, refuse_namesakes};
use crate::tokens::{Callback, hygienic, private_at};
use crate::{arguments, confirm};

pub(crate) struct Entry<'a> {
    pub(crate) options: Options,
    pub(crate) function: &'a Function,
    /// Without the receiver.
    pub(crate) parameters: Vec<Parameter>,
    /// The toolset that the function is in.
    owner: Option<&'a Owner>,
}

impl<'a> Entry<'a> {
    /// `None` if no entry can be made of a function with this signature.
    pub(crate) fn check(
        kind: Kind,
        mut options: Options,
        function: &'a Function,
        owner: Option<&'a Owner>,
        errors: &mut Errors,
    ) -> Option<Self> {
        let before = errors.count();
        function.check(kind, errors);
        method::check_receiver(kind, function, owner.is_some(), errors);
        let is_usable = errors.count() == before;
        let parse = |(position, input)| {
            let parameter = Parameter::parse(input, position, kind, errors)?;
            match owner {
                Some(owner) => owner.adapt(parameter, position, errors),
                None => Some(parameter),
            }
        };
        let parameters: Vec<_> = function.parameters().enumerate().map(parse).collect();
        let parameters: Option<Vec<_>> = parameters.into_iter().collect();
        let mut parameters = parameters.filter(|_| is_usable)?;
        refuse_namesakes(&mut parameters, errors);
        options
            .confirm
            .take_if(|question| !confirm::check(question, &parameters, errors));
        Some(Self {
            options,
            function,
            parameters,
            owner,
        })
    }

    /// The items that [`definition`](Self::definition) and [`start`](Self::start) rely on.
    pub(crate) fn declarations(&self) -> TokenStream {
        let root = &self.options.root;
        let arguments = arguments::declare(root, &self.parameters);
        quote! {
            #[allow(unused_imports)]
            use #root::__private::{NotArgument as _, ReturnKind as _};

            #arguments
        }
    }

    /// An expression that makes the `Tool`, `Resource` or `Prompt`.
    pub(crate) fn definition(&self) -> TokenStream {
        let Options {
            root,
            builder,
            finishing,
            list,
            ..
        } = &self.options;
        let (mut needs, mut callbacks) = (TokenStream::new(), TokenStream::new());
        for Parameter { kind, source, .. } in &self.parameters {
            match source {
                Source::Ctx => {}
                Source::State(state) => needs.extend(quote!(.needs_state::<#state>())),
                Source::Argument(argument) => {
                    if let (Some(name), Some(suggest)) = (&argument.wire_name, &argument.completion)
                    {
                        let suggest = self.callback(Callback::Complete, suggest);
                        callbacks.extend(quote!(.complete(#name, #suggest)));
                    }
                    if argument.wire_name.is_none() && !argument.is_customized {
                        let field = arguments::field(root, kind, argument);
                        needs.extend(quote!(.flattens::<#field>()));
                    }
                }
            }
        }
        if let Some(list) = list {
            let list = self.callback(Callback::List, list);
            callbacks.extend(quote!(.list(#list)));
        }
        let (method, handler) = (Ident::new("handler", self.at_return()), self.handler());
        let (means, are_plain) = (
            hygienic("means"),
            self.parameters.iter().map(|it| is_plain(root, it)),
        );
        let have_limits = (self.parameters.iter())
            .any(|it| matches!(&it.source, Source::Argument(argument) if argument.has_limits));
        quote!({
            #[allow(unused_variables)]
            let #means = const { #root::__private::Means::for_parameters(true #(&& #are_plain)*, #have_limits) };
            #builder #needs .#method(#handler) #callbacks #finishing
        })
    }

    /// The author's function, called on `values`, as a boxed future that has not begun.
    ///
    /// `ctx` is an `Option<&Ctx>`: the request whose slot a blocking function holds.
    pub(crate) fn start(&self, values: &[Ident], ctx: &TokenStream) -> TokenStream {
        let signature = &self.function.signature;
        let (name, span) = (&signature.ident, signature.ident.span());
        let receiver = signature.receiver().map(method::pass_receiver);
        let call = match self.owner {
            Some(_) => quote_spanned!(span=> Self::#name(#receiver #(#values),*)),
            None => quote_spanned!(span=> __Toolwright::#name(#(#values),*)),
        };
        let private = private_at(&self.options.root, span);
        let future = match (signature.asyncness, receiver) {
            (None, _) => {
                // At the author's span, clippy would call the closure redundant.
                let work = quote!(move || #call);
                return quote_spanned!(span=> #private::blocking(#ctx, #work));
            }
            (Some(_), None) => call,
            (Some(_), Some(_)) => quote_spanned!(span=> async move { #call.await }),
        };
        quote_spanned!(span=> #private::drop_what_is_not_send_before_await(#future))
    }

    fn handler(&self) -> TokenStream {
        let root = &self.options.root;
        let [ctx, arguments, question] = ["ctx", "arguments", "question"].map(hygienic);
        let (mut locals, mut values, mut generic_types) = (Vec::new(), Vec::new(), Vec::new());
        for (position, Parameter { name, kind, source }) in self.parameters.iter().enumerate() {
            let span = Span::mixed_site().located_at(kind.span());
            locals.push(Ident::new(&format!("value_{position}"), span));
            let private = private_at(root, kind.span());
            values.push(match source {
                Source::Ctx | Source::State(_) => {
                    quote!(<#kind as #private::Supplied>::supply(&#ctx))
                }
                Source::Argument(argument) => {
                    generic_types.extend(argument.type_parameter.as_ref().map(|_| kind));
                    arguments::unload(root, kind, argument, &quote!(#arguments.#name))
                }
            });
        }

        // Under a hygienic name, its error would be reported at the attribute.
        let running = Ident::new("toolwright_running", self.at_return());
        let start = self.start(&locals, &quote!(::core::option::Option::Some(&#ctx)));
        let mut result = quote_spanned! {self.at_return()=>
            (&&&#running).toolwright_return_kind().into_result(#running)
        };
        let wording = self.options.confirm.as_ref().map(|text| {
            if self.options.starts_when_confirmed {
                result = quote!(#root::__private::after_start(#ctx.clone(), #result));
            }
            result = quote!(#root::__private::after_confirmation(#ctx.clone(), #question, #result));
            confirm::word(&question, text, &self.parameters, &locals)
        });
        let body = quote! {
            let _ = (&#ctx, &#arguments);
            #(let #locals = #values;)*
            #wording
            let #running = #start;
            #result
        };
        let inputs =
            quote!(#ctx: #root::Ctx, #arguments: __ToolwrightArguments<#(#generic_types),*>);
        match self.function.signature.receiver() {
            Some(_) => method::closure(&inputs, &body),
            None => quote!(|#inputs| { #body }),
        }
    }

    fn callback(&self, callback: Callback, function: &Expr) -> TokenStream {
        let root = &self.options.root;
        let bound = self.owner.and_then(|owner| owner.bind(callback, function));
        match (bound, function) {
            (Some(closure), _) => callback.checked(root, &closure, function.span()),
            (None, Expr::Path(path)) => callback.checked(root, path, function.span()),
            // A closure's types are inferred from where it is passed.
            (None, other) => quote!(#other),
        }
    }

    fn at_return(&self) -> Span {
        match &self.function.signature.output {
            ReturnType::Default => self.function.signature.ident.span(),
            ReturnType::Type(_, returned) => returned.span(),
        }
    }
}

/// A constant expression: whether the parameter's schema is sure to have no pattern, enum or reference.
fn is_plain(root: &TokenStream, Parameter { kind, source, .. }: &Parameter) -> TokenStream {
    match source {
        Source::Argument(it) if it.may_have_pattern || it.wire_name.is_none() => quote!(false),
        Source::Argument(_) => quote!(<#root::__private::Probe<#kind>>::IS_PLAIN),
        Source::Ctx | Source::State(_) => quote!(true),
    }
}
